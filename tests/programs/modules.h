#pragma once

struct order {
    long amount;
    int attempt;
    const char *customer, *address, *remark;
};

int post_entry(const struct order *order, long amount);
