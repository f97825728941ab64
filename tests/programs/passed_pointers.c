/* One address goes down a stack, as pointers of different types. */
struct header {
    int kind;
};

struct packet {
    struct header header;
    int size;
};

static int descend(struct packet *packet, struct header *header, int cells, void *row_address)
{
    /* gcc alone allows this. Its type is the same in each frame, and its size is not. */
    struct row {
#ifdef __clang__
        int cells[5];
#else
        int cells[cells];
#endif
    } *row = row_address;
    if (cells < 5)
        return descend(packet, header, cells + 1, row_address) + 1;
    return row->cells[0] + *(volatile int *)8;
}

int main(void)
{
    struct packet packet = {{7}, 99};
    int numbers[] = {10, 20, 30, 40, 50};
    return descend(&packet, &packet.header, 1, numbers);
}
