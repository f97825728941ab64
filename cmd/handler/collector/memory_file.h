/* Files that live in memory only, for what passes between the collector and its children. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A file that starts with these bytes, and stands at their end; -1 on failure. */
int memory_file_create(const void *bytes, size_t size);
/* No descriptor can change the file after this. It stands at its start again. */
bool memory_file_seal(int fd);
/* A sealed file of a string; -1 on failure, and for NULL. */
int memory_file_of_text(const char *text);
