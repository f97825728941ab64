/* Values that each target keeps differently: in register pairs, in floating-point registers that
 * callees save, in thread-locals and beyond a large frame.
 *
 * -DIN_THREAD  they are a second thread's
 */
#include "corpus.h"

#include <pthread.h>
#include <unistd.h>

static __thread int requests = 5;
static volatile double gain;

static OPAQUE void settle(long long balance, float fee, int (*audit)(int))
{
    static __thread int settled = 7;
    volatile long double share = 0.1L;
    settled += requests;
    *nowhere = settled;
    gain = balance + fee + audit(0) + share;
}

static OPAQUE int check(int entry)
{
    return entry;
}

#ifdef __arm__
__attribute__((target("arm")))
#endif
static OPAQUE void
convert(long long amount, double rate, float spread)
{
    volatile char ledger[70000];
    ledger[0] = 1;
    settle(amount + 1, spread * 2, check);
    gain = amount * rate + spread + ledger[0];
}

static OPAQUE void trade(int size, double price, float tick)
{
    volatile char *volatile quotes = __builtin_alloca(size);
    convert(0x1122334455667788, price / 2, tick / 4);
    gain = price + tick + quotes[0];
    KEEP(size);
}

static OPAQUE void *open_market(void *name)
{
    usleep(200000); /* until any other thread waits */
    requests += 30;
    trade(100, 12.5, 0.75f);
    KEEP(name);
    return NULL;
}

int main(void)
{
#ifdef IN_THREAD
    pthread_t thread;
    pthread_create(&thread, NULL, open_market, "tin");
    pthread_join(thread, NULL);
#else
    open_market("tin");
#endif
    return 0;
}
