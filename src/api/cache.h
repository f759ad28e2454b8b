#ifndef API_CACHE_H
#define API_CACHE_H

#include "api/job.h"

/* Gives a job the cache's captures until cache_take_back(). Both accept a NULL cache. */
bool cache_lend(refcast_cache *cache, Job *job, Error *error);

/* A failed job may have left a capture spoilt, so then they are dropped. */
void cache_take_back(refcast_cache *cache, bool has_succeeded);

#endif
