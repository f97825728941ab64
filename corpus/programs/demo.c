/* A shop's checkout. One order has a coupon that is not on file, and nobody checks the look-up. */
#include "corpus.h"

enum { SMALLEST_DISCOUNTED_ORDER = 2000 };

enum tier { TIER_GUEST, TIER_MEMBER, TIER_GOLD };
enum shipping { SHIP_STANDARD, SHIP_EXPRESS, SHIP_PICKUP };

struct customer {
    const char *name;
    enum tier tier;
};

struct item {
    const char *title;
    short quantity;
    int cents;
};

struct order {
    int id;
    struct customer customer;
    enum shipping shipping;
    struct item item;
    char coupon[12];
};

struct coupon {
    const char *code;
    int percent_off;
};

static const struct coupon coupons[] = {{"WELCOME", 10}, {"SPRING", 25}};

static bool same_text(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static OPAQUE const struct coupon *find_coupon(const char *code)
{
    for (size_t i = 0; i < sizeof coupons / sizeof *coupons; i++)
        if (same_text(coupons[i].code, code))
            return &coupons[i];
    return NULL;
}

static inline int discount(const struct coupon *coupon, int cents)
{
    if (cents < SMALLEST_DISCOUNTED_ORDER)
        return 0;
    return cents * coupon->percent_off / 100;
}

static OPAQUE int order_total(const struct order *order, double tax_rate)
{
    int subtotal = order->item.quantity * order->item.cents;
    const struct coupon *coupon = find_coupon(order->coupon);
    int net = subtotal - discount(coupon, subtotal);
    KEEP(coupon);
    KEEP(order);
    return net + (int)(net * tax_rate);
}

static OPAQUE int checkout(int id, const char *name, const char *code)
{
    struct order order = {id, {name, TIER_GOLD}, SHIP_EXPRESS, {"Espresso beans", 3, 1250}, ""};
    for (size_t i = 0; code[i] && i + 1 < sizeof order.coupon; i++)
        order.coupon[i] = code[i];
    return order_total(&order, 0.19);
}

int main(void)
{
    before_crash();
    int revenue = checkout(1041, "Corner Cafe", "WELCOME");
    revenue += checkout(1042, "Harbour Hotel", "SUMMER");
    return revenue == 0;
}
