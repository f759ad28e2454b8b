#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

extern "C" {
#include "base/memory.h"
#include "image/exr_checksum.h"
#include "image/exr_encode.h"
#include "image/exr_header.h"
#include "image/exr_zip.h"
}

namespace
{

/* Stands in for zlib's compress(). */
int deflate_block(Bytef *to, uLongf *to_size, const Bytef *from, uLong size)
{
    *to_size = exr_zip_deflate(from, size, to);
    if (*to_size == 0) {
        throw std::bad_alloc();
    }
    return Z_OK;
}

} // namespace

/* Our own loop spreads strips over the threads: an exception cannot leave tinyexr's. */
#define TINYEXR_USE_OPENMP 0
#define TINYEXR_USE_MINIZ 0
#define TINYEXR_IMPLEMENTATION
#define compress deflate_block
#define compressBound(size) (size)
#define uncompress(to, to_size, from, size) Z_DATA_ERROR
#include <tinyexr.h>

namespace
{

/* A whole number of chunks under each compression. */
constexpr int STRIP_ROWS = 32;

using Block = std::unique_ptr<unsigned char, void (*)(void *)>;

/* What tinyexr is told about every strip. */
struct Layout {
    const Image *image;
    int compression, chunk_rows;
    std::vector<const float *> planes;
    std::vector<EXRChannelInfo> channels;
    std::vector<int> given_types, stored_types;
    std::vector<EXRAttribute> attributes;
    std::vector<unsigned char> checksum; /* blank until the file is finished */
};

template <typename Named> std::vector<const Named *> sorted_by_name(const Named *items, int count)
{
    std::vector<const Named *> sorted(count);
    std::generate(sorted.begin(), sorted.end(), [&] { return items++; });
    std::sort(sorted.begin(), sorted.end(),
              [](const Named *a, const Named *b) { return strcmp(a->name, b->name) < 0; });
    return sorted;
}

Layout make_layout(const Image *image, ExrOptions options)
{
    const bool piz = image_exr_compression(image, options.compression) == COMPRESSION_PIZ;
    const bool none = options.compression == COMPRESSION_NONE;
    Layout layout{};
    layout.image = image;
    layout.compression = none  ? TINYEXR_COMPRESSIONTYPE_NONE
                         : piz ? TINYEXR_COMPRESSIONTYPE_PIZ
                               : TINYEXR_COMPRESSIONTYPE_ZIP;
    layout.chunk_rows = none ? 1 : piz ? 32 : 16;
    for (const Channel *channel : sorted_by_name(image->channels, image->channel_count)) {
        EXRChannelInfo &info = layout.channels.emplace_back();
        snprintf(info.name, sizeof info.name, "%s", channel->name);
        layout.planes.push_back(channel->values);
        layout.given_types.push_back(TINYEXR_PIXELTYPE_FLOAT);
        layout.stored_types.push_back(options.half && image_channel_may_be_half(channel->name)
                                          ? TINYEXR_PIXELTYPE_HALF
                                          : TINYEXR_PIXELTYPE_FLOAT);
    }
    for (const Attribute *ours : sorted_by_name(image->attributes, image->attribute_count)) {
        if (!exr_header_is_layout(ours->name)) {
            EXRAttribute &attribute = layout.attributes.emplace_back();
            snprintf(attribute.name, sizeof attribute.name, "%s", ours->name);
            snprintf(attribute.type, sizeof attribute.type, "%s", ours->type);
            attribute.value = static_cast<unsigned char *>(ours->data);
            attribute.size = int(ours->size);
        }
    }
    layout.checksum.resize(EXR_CHECKSUM_SIZE);
    layout.attributes.push_back(
        {EXR_CHECKSUM_NAME, "string", layout.checksum.data(), EXR_CHECKSUM_SIZE, 0});
    return layout;
}

/* Some rows as a file of their own. */
struct Strip {
    Block bytes{nullptr, free};
    size_t size = 0;
    size_t table = 0; /* where its table of chunks starts */
    int top = 0, chunk_count = 0;
};

Strip encode_strip(Layout &layout, int top)
{
    std::vector<const float *> rows = layout.planes;
    for (const float *&row : rows) {
        row += size_t(top) * layout.image->width;
    }
    EXRImage image{};
    image.images = reinterpret_cast<unsigned char **>(const_cast<float **>(rows.data()));
    image.width = layout.image->width;
    image.height = std::min(STRIP_ROWS, layout.image->height - top);
    EXRHeader header{};
    header.long_name = 1;
    header.num_channels = image.num_channels = int(rows.size());
    header.channels = layout.channels.data();
    header.pixel_types = layout.given_types.data();
    header.requested_pixel_types = layout.stored_types.data();
    header.compression_type = layout.compression;
    header.custom_attributes = layout.attributes.data();
    header.num_custom_attributes = top == 0 ? int(layout.attributes.size()) : 0;

    Strip strip;
    unsigned char *bytes = nullptr;
    strip.size = SaveEXRImageToMemory(&image, &header, &bytes, nullptr);
    strip.bytes.reset(bytes);
    if (strip.size == 0) {
        throw std::bad_alloc();
    }
    strip.top = top;
    strip.chunk_count = (image.height - 1) / layout.chunk_rows + 1;
    /* tinyexr writes both windows as the strip's own size, and its pixels as square. */
    const Image *whole = layout.image;
    const int32_t stored[] = {whole->x, whole->y, whole->x + whole->width - 1,
                              whole->y + whole->height - 1};
    const int32_t display[] = {0, 0, whole->full_width - 1, whole->full_height - 1};
    const Attribute *aspect = image_attribute(whole, "pixelAspectRatio");
    strip.table = EXR_HEADER_START;
    for (ExrField field; exr_header_next(bytes, strip.size, &strip.table, &field);) {
        if (strcmp(field.name, "dataWindow") == 0) {
            memcpy(bytes + field.start, stored, sizeof stored);
        } else if (strcmp(field.name, "displayWindow") == 0) {
            memcpy(bytes + field.start, display, sizeof display);
        } else if (strcmp(field.name, "pixelAspectRatio") == 0 && aspect &&
                   aspect->size == field.size) {
            memcpy(bytes + field.start, aspect->data, field.size);
        }
    }
    strip.table++;
    return strip;
}

/* The first strip gives the header. No chunk is larger than its pixels, and room that is never
 * touched costs nothing. */
bool start_file(const Layout &layout, const Strip &first, Bytes *file, Error *error)
{
    const Image *image = layout.image;
    const size_t chunk_count = (image->height - 1) / layout.chunk_rows + 1;
    file->size = first.table + chunk_count * sizeof(uint64_t);
    const size_t chunks = 2 * sizeof(int32_t) * chunk_count +
                          sizeof(float) * image_pixels(image) * image->channel_count;
    file->data = static_cast<unsigned char *>(memory_new(file->size + chunks + 1, 1, error));
    return file->data && memcpy(file->data, first.bytes.get(), first.table);
}

/* A chunk is its first row, its size and that many bytes. `entry` is its place in the table. */
void append_strip(const Layout &layout, const Strip &strip, size_t *entry, Bytes *file)
{
    const unsigned char *chunk =
        strip.bytes.get() + strip.table + strip.chunk_count * sizeof(uint64_t);
    for (int i = 0; i < strip.chunk_count; i++) {
        const uint64_t start = file->size;
        int32_t row_and_size[2];
        memcpy(row_and_size, chunk, sizeof row_and_size);
        row_and_size[0] += layout.image->y + strip.top;
        const size_t length = sizeof row_and_size + row_and_size[1];
        memcpy(file->data + *entry, &start, sizeof start);
        memcpy(file->data + start, chunk, length);
        memcpy(file->data + start, row_and_size, sizeof row_and_size);
        *entry += sizeof start;
        chunk += length;
        file->size += length;
    }
}

/* Strips are encoded in any order, and join the file in theirs. */
struct Assembly {
    const Layout &layout;
    Replacement *outlet;
    Bytes *file;
    Error *error;
    std::vector<Strip> strips;
    std::vector<std::atomic<bool>> is_encoded;
    std::mutex lock{}; /* for the members below, and for the file */
    size_t joined = 0, entry = 0;
    bool ok = true;
};

/* Joins strips until the next is still being encoded. */
void join_strips(Assembly &assembly)
{
    Bytes *file = assembly.file;
    while (assembly.joined < assembly.strips.size() && assembly.is_encoded[assembly.joined]) {
        const Strip strip = std::move(assembly.strips[assembly.joined++]);
        assembly.ok = assembly.ok && (strip.size || error_set(assembly.error, "out of memory")) &&
                      (strip.top > 0 || start_file(assembly.layout, strip, file, assembly.error));
        if (assembly.ok) {
            const size_t start = file->size;
            assembly.entry = strip.top == 0 ? strip.table : assembly.entry;
            append_strip(assembly.layout, strip, &assembly.entry, file);
            if (assembly.outlet) {
                replace_advance(assembly.outlet, file->data, start, file->size);
            }
        }
    }
}

bool encode(const Image *image, ExrOptions options, Replacement *outlet, Bytes *file, Error *error)
{
    Layout layout = make_layout(image, options);
    const int count = (image->height - 1) / STRIP_ROWS + 1;
    Assembly assembly{layout,
                      outlet,
                      file,
                      error,
                      std::vector<Strip>(count),
                      std::vector<std::atomic<bool>>(count)};
#pragma omp parallel for schedule(dynamic) if (image_pixels(image) > 1 << 14)
    for (int i = 0; i < count; i++) {
        try {
            assembly.strips[i] = encode_strip(layout, i * STRIP_ROWS);
        } catch (const std::exception &) {
            assembly.strips[i].size = 0;
        }
        assembly.is_encoded[i] = true;
        /* While one thread writes, the others go on encoding. */
        if (const std::unique_lock held(assembly.lock, std::try_to_lock); held) {
            join_strips(assembly);
        }
    }
    join_strips(assembly);
    if (assembly.ok) {
        exr_checksum_store(file->data, file->size);
    }
    return assembly.ok;
}

} // namespace

bool exr_encode(const Image *image, ExrOptions options, Replacement *outlet, Bytes *file,
                Error *error)
{
    try {
        return encode(image, options, outlet, file, error);
    } catch (const std::exception &) {
        return error_set(error, "out of memory");
    }
}
