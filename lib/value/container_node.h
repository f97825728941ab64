/* The layout of the nodes of trees, hash tables and lists. Private to this layer. */
#pragma once

#include "value/container.h"

/* Parts of the container, then of a node. In a tree NEXT is the right child and BACK the parent. */
enum { LENGTH, FIRST, SENTINEL, LOAD_FACTOR = SENTINEL, VALUE, NEXT, BACK, LEFT };

/* Recipes' `prepare` functions, which fill in the parts of a node and the element. */
bool node_prepare_tree(struct types *types, struct type *type, struct container *container);
bool node_prepare_hash_table(struct types *types, struct type *type, struct container *container);
bool node_prepare_list(struct types *types, struct type *type, struct container *container);
bool node_prepare_forward_list(struct types *types, struct type *type, struct container *container);
