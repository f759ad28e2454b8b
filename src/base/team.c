#include "base/team.h"

#include "base/memory.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static void *wait_at(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* Holds all the workers at once, and lets them go. */
static bool try_threads(int size, Error *error)
{
    pthread_t *workers = memory_new((size_t)size, sizeof *workers, error);
    if (!workers) {
        return false;
    }
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    int count = 1;
    while (count < size && pthread_create(&workers[count], NULL, wait_at, &gate) == 0) {
        count++;
    }
    pthread_mutex_unlock(&gate);
    for (int i = 1; i < count; i++) {
        pthread_join(workers[i], NULL);
    }
    free(workers);
    return count == size ||
           error_set(error, "the system allows only %d of %d threads; use fewer --threads", count,
                     size);
}

bool team_start(Error *error)
{
    /* The runtime keeps a pool for each calling thread, and has no call that tells its size. */
    static _Thread_local int pool_size = 1;
    const int size = omp_get_max_threads() < omp_get_thread_limit() ? omp_get_max_threads()
                                                                    : omp_get_thread_limit();
    if (size == pool_size || omp_in_parallel()) {
        return true;
    }
    if (size > pool_size && !try_threads(size, error)) {
        return false;
    }
    /* The workers are taken now, before the job uses up the memory for their stacks. */
#pragma omp parallel
    {
#pragma omp barrier
    } pool_size = size;
    return true;
}
