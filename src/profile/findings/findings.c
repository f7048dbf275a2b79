#include "profile/findings/writing.h"

#include "symbols/symbols.h"

#include <string.h>

enum {
    NAME_ROOM = 60
};

void findings_build(struct findings *findings, const struct profile *profile) {
    *findings = (struct findings){0};
    if (!profile->why)
        return;
    findings_add_sharing(findings, profile);
    findings_add_patterns(findings, profile);
    findings_add_splits(findings, profile);
}

void findings_free(struct findings *findings) {
    vector_each (finding, &findings->all)
        free(finding->text);
    vector_free(&findings->all);
}

void draft_begin(struct draft *draft) {
    draft->out = open_memstream(&draft->text, &draft->size);
    if (!draft->out)
        memory_exhausted();
}

void draft_finish(struct draft *draft, struct findings *findings, const char *kind) {
    fclose(draft->out);
    vector_push(&findings->all, (struct finding){kind, draft->text});
}

void write_object(FILE *out, const struct profile *profile, const struct profile_object *object) {
    const char *name = profile_name(profile, object->name);
    if (object->kind == DATA_VARIABLE)
        fputs(name, out);
    else if (object->kind == DATA_HEAP)
        fprintf(out, "the heap block%s from %s", object->blocks > 1 ? "s" : "", name);
    else if (object->kind == DATA_STACK)
        fputs("the stack", out);
    else if (object->kind == DATA_FILE)
        fprintf(out, "the mapped file %s", name);
    else
        fputs(object->kind == DATA_CODE ? "code" : "unnamed memory", out);
    if (object->statement)
        fprintf(out, " (\"%s\")", profile_name(profile, object->statement));
}

void write_place(FILE *out, const struct profile *profile, const struct profile_site *site) {
    char *line = profile_site_line(profile, site);
    char *shorter = symbol_shorten(line, NAME_ROOM);
    fputs(shorter, out);
    free(shorter);
    free(line);
}

bool is_in_loader(const struct profile *profile, const struct profile_site *site) {
    uint32_t module = profile_function_of(profile, site)->module;
    return strncmp(basename(profile_module_path(profile, module)), "ld-", 3) == 0;
}
