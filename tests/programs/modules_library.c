#include "modules.h"

int *volatile ledger;

__attribute__((noinline)) int post_entry(const struct order *order, long amount)
{
    *ledger = (int)amount;
    return order->attempt;
}
