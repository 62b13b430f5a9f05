// jq keeps two values for each thread. WASI has one thread, and no pthread.h.
#pragma once
#include <stdlib.h>

#define pthread_once_t int
#define pthread_key_t void **
#define PTHREAD_ONCE_INIT 0
#define pthread_once(once, run) (*(once) ? 0 : (*(once) = 1, (run)(), 0))
#define pthread_key_create(key, destroy) ((*(key) = calloc(1, sizeof(void *))) == NULL)
#define pthread_getspecific(key) (*(key))
#define pthread_setspecific(key, value) (*(key) = (value), 0)
