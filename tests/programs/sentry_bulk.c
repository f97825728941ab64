/* A deep stack whose every frame has long variables, one of them shadowed. */
#include <string.h>

static int *volatile nowhere;

static int hoard(int left, const char *text)
{
    const char *a = text, *b = text, *c = text, *d = text, *e = text, *f = text, *g = text;
    int shadowed = 1;
    if (shadowed) {
        int shadowed = 2;
        if (left == 0)
            *nowhere = shadowed;
        return hoard(left - 1, text) + *a + *b + *c + *d + *e + *f + *g;
    }
    return 0;
}

int main(void)
{
    static char text[4096];
    memset(text, '\1', sizeof text - 1);
    return hoard(300, text);
}
