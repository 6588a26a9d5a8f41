// SPDX-License-Identifier: GPL-2.0
/*
 * Linkers lay PLT stubs out in many ways, but each stub jumps through one slot
 * of the GOT, and that slot's relocation names its target. So decode the jump.
 */
#include "symbols/elf_symbols.h"

#include <string.h>

#define ARM64_ADRP_X16 0x90000010U
#define ARM64_ADRP_MASK 0x9f00001fU
#define ARM64_LDR_X17_FROM_X16 0xf9400211U
#define ARM64_LDR_MASK 0xffc003ffU
#define ARM64_BTI_C 0xd503245fU
#define ARM64_STUB_SIZE 16

struct slot {
	uint64_t address;
	const char *target;
};

struct plt {
	GArray *slots;	 /* struct slot, sorted */
	GArray *entries; /* struct symtab_entry */
	GString *names;
};

static const char *relocation_target(const struct image *image, const GElf_Shdr *relocations,
				     const GElf_Rela *relocation, const struct symtab *symbols)
{
	Elf_Scn *dynamic = elf_getscn(image->elf, relocations->sh_link);
	bool x86 = image->machine == EM_X86_64;
	uint64_t type = GELF_R_TYPE(relocation->r_info);
	const struct symtab_entry *resolver;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (type == (x86 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE)) {
		resolver = symtab_find(symbols, relocation->r_addend);
		return resolver ? symtab_string(symbols, resolver->name) : NULL;
	}
	if (type != (x86 ? R_X86_64_JUMP_SLOT : R_AARCH64_JUMP_SLOT) &&
	    type != (x86 ? R_X86_64_GLOB_DAT : R_AARCH64_GLOB_DAT))
		return NULL;
	if (!gelf_getshdr(dynamic, &header) ||
	    !gelf_getsym(elf_getdata(dynamic, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(image->elf, header.sh_link, symbol.st_name);
}

static void read_slots(struct plt *plt, const struct image *image, const char *name,
		       const struct symtab *symbols)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(image_section(image, name, &header), NULL);
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		struct slot slot = { relocation.r_offset,
				     relocation_target(image, &header, &relocation, symbols) };

		if (slot.target && *slot.target)
			g_array_append_val(plt->slots, slot);
	}
}

static void add_stub(struct plt *plt, uint64_t start, uint32_t size, uint64_t slot_address)
{
	struct symtab_entry entry = { start, size, plt->names->len };
	unsigned int index;

	if (!g_array_binary_search(plt->slots, &slot_address, symtab_compare_starts, &index))
		return;
	g_string_append(plt->names, g_array_index(plt->slots, struct slot, index).target);
	g_string_append_len(plt->names, "@plt", sizeof("@plt"));
	g_array_append_val(plt->entries, entry);
}

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return GUINT32_FROM_LE(word);
}

/* Each stub has "jmp *DISPLACEMENT(%rip)", perhaps after a prefix or two. */
static void decode_x86_64(struct plt *plt, const GElf_Shdr *section, const uint8_t *code,
			  size_t size)
{
	size_t stub = section->sh_entsize == 8 ? 8 : 16;

	for (size_t at = 0; at + stub <= size; at += stub) {
		const uint8_t *jump = memmem(code + at, stub - 4, "\xff\x25", 2);

		if (jump)
			add_stub(plt, section->sh_addr + at, stub,
				 section->sh_addr + (jump + 6 - code) + (int32_t)word_at(jump + 2));
	}
}

/* Each stub has "adrp x16, PAGE; ldr x17, [x16, OFFSET]", perhaps after a landing pad. */
static void decode_arm64(struct plt *plt, const GElf_Shdr *section, const uint8_t *code,
			 size_t size)
{
	for (size_t at = 0; at + ARM64_STUB_SIZE <= size; at += 4) {
		uint32_t adrp = word_at(code + at), load = word_at(code + at + 4);
		uint32_t pad = at && word_at(code + at - 4) == ARM64_BTI_C ? 4 : 0;
		uint64_t address = section->sh_addr + at;
		int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

		if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
		    (load & ARM64_LDR_MASK) != ARM64_LDR_X17_FROM_X16)
			continue;
		if (pages & 1 << 20)
			pages -= 1 << 21;
		add_stub(plt, address - pad, ARM64_STUB_SIZE + pad,
			 (address & ~0xfffULL) + pages * 4096 + (load >> 10 & 0xfff) * 8ULL);
	}
}

struct symtab elf_plt_read(const struct image *image, const struct symtab *symbols)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GArray) slots = g_array_new(false, false, sizeof(struct slot));
	struct plt plt = { .slots = slots };
	struct symtab table = { 0 };

	if (image->machine != EM_X86_64 && image->machine != EM_AARCH64)
		return table;
	plt.entries = g_array_new(false, false, sizeof(struct symtab_entry));
	plt.names = g_string_new(NULL);
	read_slots(&plt, image, ".rela.plt", symbols);
	read_slots(&plt, image, ".rela.dyn", symbols);
	g_array_sort(slots, symtab_compare_starts);
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
		GElf_Shdr header;
		Elf_Data *code = elf_getdata(image_section(image, sections[i], &header), NULL);

		if (!code || !code->d_buf)
			continue;
		if (image->machine == EM_X86_64)
			decode_x86_64(&plt, &header, code->d_buf, code->d_size);
		else
			decode_arm64(&plt, &header, code->d_buf, code->d_size);
	}
	g_array_sort(plt.entries, symtab_compare_starts);
	table.count = plt.entries->len;
	table.entries = (struct symtab_entry *)g_array_free(plt.entries, false);
	table.strings_size = plt.names->len;
	table.strings = g_string_free(plt.names, false);
	return table;
}
