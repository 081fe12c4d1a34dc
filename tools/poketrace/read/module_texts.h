/* SPDX-License-Identifier: GPL-2.0 */
/* Works out which events are about the texts of modules. */
#ifndef _POKETRACE_TOOL_MODULE_TEXTS_H
#define _POKETRACE_TOOL_MODULE_TEXTS_H

#include <glib.h>

#include "event.h"

/* @events must be in order of time. New names go into @strings. */
void find_module_texts(GArray *events, GStringChunk *strings);

#endif /* _POKETRACE_TOOL_MODULE_TEXTS_H */
