#include "base/team.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static void *wait_at(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

int team_spare_threads(int wanted)
{
    pthread_t *workers = wanted > 0 ? calloc((size_t)wanted, sizeof *workers) : NULL;
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    int count = 0;
    while (workers && count < wanted &&
           pthread_create(&workers[count], NULL, wait_at, &gate) == 0) {
        count++;
    }
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i], NULL);
    }
    free(workers);
    return count;
}

bool team_start(Error *error)
{
    /* The runtime keeps a pool for each calling thread, and has no call that tells its size. */
    static _Thread_local int pool_size;
    const int size = omp_get_max_threads() < omp_get_thread_limit() ? omp_get_max_threads()
                                                                    : omp_get_thread_limit();
    if (size == pool_size || omp_in_parallel()) {
        return true;
    }
    /* One more than the workers is tried, since Embree starts a thread even when told to use none.
     */
    const int allowed = size > pool_size ? team_spare_threads(size) : size;
    if (allowed < size) {
        return error_set(error, "the system allows only %d of %d threads; use fewer --threads",
                         allowed, size);
    }
    /* The workers are taken now, before the job uses up the memory for their stacks. */
#pragma omp parallel
    {
#pragma omp barrier
    } pool_size = size;
    return true;
}
