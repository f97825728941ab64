/* Types of which DWARF does not say enough. */
int *volatile nowhere;
volatile int three = 3;

int main(void)
{
#ifdef __clang__
    volatile _ExtInt(7) narrow = -three;
    return *nowhere + narrow;
#else
    enum colour { RED = 1, GREEN = 0x100, BLUE = 0x1000000 };
    enum side { LEFT = 1, RIGHT };
    volatile struct __attribute__((scalar_storage_order("big-endian"))) {
        enum colour colour, grid[2][2];
        enum side side : 2;
        struct {
            enum colour colour;
        } native;
        short numbers[1];
    } wire = {RED, {{RED, GREEN}, {BLUE, RED}}, RIGHT, {RED}, {7}};
    volatile enum colour plain = RED;
    int count = three;
    volatile struct {
        int head, middle[count], tail;
    } row, rows[2];
    row.head = rows[0].head = 1;
    row.tail = rows[1].head = 2;
    return *nowhere;
#endif
}
