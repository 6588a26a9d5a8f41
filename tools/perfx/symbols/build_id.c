// SPDX-License-Identifier: GPL-2.0
#include "symbols/build_id.h"

#include <elf.h>
#include <glib.h>
#include <string.h>

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_MAX) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

static size_t note_padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

struct build_id build_id_from_notes_file(const char *path)
{
	g_autofree char *notes = NULL;
	size_t size = 0, at = 0;
	Elf64_Nhdr note;

	g_file_get_contents(path, &notes, &size, NULL);
	while (size - at >= sizeof(note)) {
		size_t name = at + sizeof(note), description;

		memcpy(&note, notes + at, sizeof(note));
		description = name + note_padded(note.n_namesz);
		at = description + note_padded(note.n_descsz);
		if (at > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return build_id_from_bytes(notes + description, note.n_descsz);
	}
	return (struct build_id){ 0 };
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	struct build_id padded_a = build_id_from_bytes(a->bytes, a->size);
	struct build_id padded_b = build_id_from_bytes(b->bytes, b->size);

	return a->size && b->size && !memcmp(padded_a.bytes, padded_b.bytes, BUILD_ID_MAX);
}

struct build_id_text build_id_text(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++) {
		hex.text[2 * i] = digits[id->bytes[i] >> 4];
		hex.text[2 * i + 1] = digits[id->bytes[i] & 15];
	}
	return hex;
}
