/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers in a recording, or in code: little-endian, and at any alignment. */
#ifndef _POKETRACE_TOOL_BYTES_H
#define _POKETRACE_TOOL_BYTES_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t get16(const uint8_t *bytes)
{
	uint16_t value;

	memcpy(&value, bytes, sizeof(value));
	return le16toh(value);
}

static inline uint32_t get32(const uint8_t *bytes)
{
	return get16(bytes) | (uint32_t)get16(bytes + 2) << 16;
}

static inline uint64_t get64(const uint8_t *bytes)
{
	return get32(bytes) | (uint64_t)get32(bytes + 4) << 32;
}

#endif /* _POKETRACE_TOOL_BYTES_H */
