/* Three plain frames, with values whose place depends on the byte order and the word size. */
#include "corpus.h"

enum method { METHOD_GET = 1, METHOD_PUT = 300 };

struct request {
    int id;
    short port;
    unsigned flags : 3;
    int delta : 5;
    enum method method;
    const char *path;
    long long size;
    float weight;
    unsigned char address[4];
};

static OPAQUE int apply(const struct request *request, int *out, signed char sign, short scale,
                        float ratio)
{
    *out = request->id * scale;
    KEEP(request);
    return (int)(sign * scale * ratio);
}

static OPAQUE int parse(const char *name, int count, double limit)
{
    struct request request = {4711,  -80,           5, -3, METHOD_PUT, "/cart", 0x123456789a,
                              0.75f, {10, 0, 2, 15}};
    int result = apply(&request, nowhere, -1, -300, 1.5f);
    KEEP(name);
    KEEP(count);
    return result < limit;
}

static OPAQUE int serve(int connection)
{
    int result = parse("shop.conf", connection + 1, 99.5);
    KEEP(connection);
    return result;
}

int main(void)
{
    before_crash();
    return serve(6);
}
