/* Making the store and putting files into it. A file appears whole or not at all. */
#pragma once

#include "cmd/handler/store.h"

/* store_open for writing: makes whatever is missing, and refuses a store that others can write. */
bool store_create(const char *path, struct store *out, struct error *error);
/* That refusal alone. */
bool store_check_owner(const struct store *store, struct error *error);

struct disk_space {
    uint64_t size, free;
};

struct disk_space store_disk_space(const struct store *store);

/* Sets a little space aside while there is plenty, and gives it up when the disk is full. */
void store_make_reserve(const struct store *store);
void store_spend_reserve_if_full(const struct store *store);

/* Adds to the number in a file, in place, which works on a full disk. The caller holds a lock. */
bool store_add_to_counter(int directory, const char *name, uint64_t amount);

/* Whether the store's file system can let a user read a file of root's. */
bool store_has_access_lists(const struct store *store);

/* An entry's folder. The functions below leave the cause of a failure in errno. */
struct entry {
    int fd; /* -1 where there is no entry, so that every write fails */
    uint32_t reader;
};

/* The entry is made, unless `existing`. */
bool entry_open(const struct store *store, uint32_t reader, const char *id, bool existing,
                struct entry *out);

/* A new file that readers will not see before entry_publish. It is the caller's to close. */
int entry_start_file(const struct entry *entry, const char *name);
bool entry_publish(const struct entry *entry, const char *name);
void entry_abandon_file(const struct entry *entry, const char *name);

/* Whether a file is to reach the disk before it takes its name. Nothing waits for the disk while
 * the crashed process does. */
enum durability { WITHOUT_WAITING, DURABLY };

bool entry_put_text(const struct entry *entry, const char *name, const char *text,
                    enum durability durability);
bool entry_put_copy(const struct entry *entry, const char *name, int source,
                    enum durability durability);
