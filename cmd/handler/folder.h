/* Files by directory descriptor. No symbolic link is followed in a name's last part, except by
 * folder_list. Failures leave the cause in errno. */
#pragma once

#include "base/array.h"

typedef ARRAY(const char *) folder_names;

/* Appends the names in the folder `path` under `directory`, without . and .. */
bool folder_list(int directory, const char *path, struct arena *arena, folder_names *out);

int folder_open(int directory, const char *name);
int folder_open_file(int directory, const char *name);

/* The start of a small file, with a NUL after it. */
bool folder_read_text(int directory, const char *name, char *out, size_t capacity);
