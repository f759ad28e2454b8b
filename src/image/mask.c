#include "image/mask.h"

#include <stdlib.h>

enum { HEADINGS = 4, WIDEST_SQUARE = UINT8_MAX / 2 };

static MaskSide side_of(int size, Wrap wrap)
{
    const double period = wrap == WRAP_MIRROR ? 2.0 * size : size;
    return wrap == WRAP_CLAMP ? (MaskSide){-1.0, size + 1.0, 0.0}
                              : (MaskSide){0.0, period, 1.0 / period};
}

/* Gives every plain cell the widest square. */
static void classify_row(const Mask *mask, int row)
{
    const Texture *texture = mask->texture;
    const size_t width = (size_t)mask->u.count, cells = width * (size_t)mask->v.count;
    for (size_t x = 0; x < width; x++) {
        const TextureCell cell =
            texture_cell(texture, (Uv){mask->u.first + (double)x, mask->v.first + row});
        int above = 0;
        for (int k = 0; k < 4; k++) {
            above += texture_texel(texture, texture->channel, cell.at[k]) >= mask->threshold;
        }
        for (int heading = 0; heading < HEADINGS; heading++) {
            mask->clearance[heading * cells + row * width + x] =
                above % 4 ? 0 : 2 * WIDEST_SQUARE + above / 4;
        }
    }
}

/* The places of a side's cells against a heading, starting a widest square beyond them. */
static void list_against(const MaskSide *side, bool falls, int *places)
{
    const int count = (int)side->count;
    for (int i = 0; i <= count + WIDEST_SQUARE; i++) {
        const int cell = falls ? i - WIDEST_SQUARE - 1 : count + WIDEST_SQUARE - i;
        places[i] = (int)mask_side_index(side, side->first + cell);
    }
}

/* A cell's square is one wider than the least of the three like cells ahead of it. */
static void shrink_squares(const Mask *mask, int heading, int *columns, int *rows)
{
    const int width = (int)mask->u.count, height = (int)mask->v.count;
    uint8_t *cells = mask->clearance + (size_t)heading * width * height;
    list_against(&mask->u, heading & 1, columns);
    list_against(&mask->v, heading & 2, rows);
    for (int j = 1; j <= height + WIDEST_SQUARE; j++) {
        uint8_t *line = cells + (size_t)rows[j] * width;
        const uint8_t *ahead = cells + (size_t)rows[j - 1] * width;
        int beside = line[columns[0]];
        for (int i = 1; i <= width + WIDEST_SQUARE; i++) {
            const int x = columns[i], own = line[x];
            const int across = ahead[x], diagonal = ahead[columns[i - 1]];
            const bool are_like = (((own ^ beside) | (own ^ across) | (own ^ diagonal)) & 1) == 0;
            beside =
                int_min(own, 2 + (are_like ? int_min(beside, int_min(across, diagonal)) : own & 1));
            line[x] = (uint8_t)beside;
        }
    }
}

bool mask_build(Mask *mask, const Texture *texture, double threshold, Arena *arena, Error *error)
{
    *mask = (Mask){texture, threshold, side_of(texture->width, texture->wrap_u),
                   side_of(texture->height, texture->wrap_v), NULL};
    const size_t listed = (size_t)max2(mask->u.count, mask->v.count) + WIDEST_SQUARE + 1;
    mask->clearance = arena_new(arena, (size_t)(mask->u.count * mask->v.count), HEADINGS, error);
    int *lists = mask->clearance ? memory_new(listed, sizeof(int[2 * HEADINGS]), error) : NULL;
    if (!lists) {
        return false;
    }
#pragma omp parallel
    {
#pragma omp for
        for (int row = 0; row < (int)mask->v.count; row++) {
            classify_row(mask, row);
        }
#pragma omp for
        for (int heading = 0; heading < HEADINGS; heading++) {
            int *columns = lists + 2 * listed * heading;
            shrink_squares(mask, heading, columns, columns + listed);
        }
    }
    free(lists);
    return true;
}
