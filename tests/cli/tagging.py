"""PNG files and colour profiles, byte by byte."""

import struct
import zlib

# Red, green and blue as CIE XYZ adapted to D50, as the usual profiles of these spaces hold them.
SRGB = [(0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410)]
DISPLAY_P3 = [(0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)]


def png(width, height, depth, kind, rows, **chunks):
    parts = {"IHDR": struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0), **chunks,
             "IDAT": zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)), "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + name.encode() + body + struct.pack(">I", zlib.crc32(name.encode() + body))
        for name, body in parts.items())


def profile(colorants):
    table = b"".join(struct.pack(">4s2I", name, 168 + 20 * i, 20) for i, name in enumerate([b"rXYZ", b"gXYZ", b"bXYZ"]))
    tags = b"".join(struct.pack(">4s4x3i", b"XYZ ", *(round(65536 * v) for v in xyz)) for xyz in colorants)
    return struct.pack(">I124xI", 228, 3) + table + tags


def png_with_profile(icc):
    return png(1, 1, 8, 2, [b"\xff\0\0"], iCCP=b"a\0\0" + zlib.compress(icc))


def jpeg_with_profile(jpeg, icc):
    return jpeg[:2] + b"\xff\xe2" + struct.pack(">H", 16 + len(icc)) + b"ICC_PROFILE\0\1\1" + icc + jpeg[2:]
