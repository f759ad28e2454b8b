#include "api/cache.h"

#include "api/boundary.h"

#include <stdatomic.h>
#include <stdlib.h>

struct refcast_cache {
    /* The scene's own, and held: a later scene may get the scene's address, but not this one. */
    json_t *document;
    ProbePasses *passes;
    atomic_bool is_lent;
};

refcast_cache *refcast_cache_create(const refcast_scene *scene, refcast_error *error)
{
    refcast_cache *cache = memory_new(1, sizeof *cache, inner(error));
    if (cache) {
        cache->document = json_incref(scene->resolved);
    }
    return cache;
}

void refcast_cache_destroy(refcast_cache *cache)
{
    if (cache) {
        probe_passes_destroy(cache->passes);
        json_decref(cache->document);
    }
    free(cache);
}

bool cache_lend(refcast_cache *cache, Job *job, Error *error)
{
    if (!cache) {
        return true;
    }
    if (cache->document != job->scene->resolved) {
        return error_set(error, "the cache was created for another scene");
    }
    if (atomic_exchange(&cache->is_lent, true)) {
        return error_set(error, "the cache is in use by another render");
    }
    job->kept = &cache->passes;
    return true;
}

void cache_take_back(refcast_cache *cache, bool has_succeeded)
{
    if (!cache) {
        return;
    }
    if (!has_succeeded) {
        probe_passes_destroy(cache->passes);
        cache->passes = NULL;
    }
    cache->is_lent = false;
}
