#include "tries/survey.h"

#include <string.h>

void survey_open(struct layout_survey *survey, struct simulation *simulation) {
    const struct sim_result *result = simulation->result;
    bool *needed = memory_new(result->objects.count, sizeof *needed);
    for (size_t i = SIM_FIRST_OBJECT; i < result->objects.count; i++)
        needed[i] = result->objects.items[i].kind == OBJECT_HEAP && !result->objects.items[i].chain;
    vector_each (row, &result->data_rows)
        needed[sim_result_whole(result, row->object)] = true;
    *survey = (struct layout_survey){
        result, simulation->profile,
        .names = profile_name_objects(simulation->profile, result, &simulation->naming, needed)};
    free(needed);
}

void survey_close(struct layout_survey *survey) {
    vector_each (module, &survey->modules) {
        if (module->types)
            types_close(module->types);
        if (module->lines)
            lines_close(module->lines);
        if (module->image)
            image_close(module->image);
    }
    vector_free(&survey->modules);
    free(survey->names);
}

static const char *path_of(const struct layout_survey *survey, uint32_t module) {
    const struct sim_result *result = survey->result;
    return module < result->modules.count && result->modules.items[module]
               ? result->modules.items[module]
               : "";
}

struct surveyed_module survey_module(struct layout_survey *survey, uint32_t number) {
    if (number >= survey->result->modules.count)
        return (struct surveyed_module){0};
    struct surveyed_module *module = vector_reach(&survey->modules, number);
    if (!module->opened) {
        module->opened = true;
        module->image = image_open(path_of(survey, number), &(struct error){0});
        module->lines = module->image ? lines_open(module->image, false) : NULL;
        module->types = module->lines ? types_open(module->image, false) : NULL;
    }
    return *module;
}

struct object_key survey_key(const struct layout_survey *survey, uint32_t index) {
    const struct sim_object *object = &survey->result->objects.items[index];
    bool is_heap = object->kind == OBJECT_HEAP;
    return (struct object_key){
        object->kind, path_of(survey, is_heap ? object->site.module : object->module), object->name,
        object->site.offset, .is_one_block = !is_heap || object->blocks == 1};
}

const struct sim_object *survey_object_named(const struct layout_survey *survey, uint32_t name) {
    for (size_t i = SIM_FIRST_OBJECT; i < survey->result->objects.count; i++)
        if (survey->names[i] == name)
            return &survey->result->objects.items[i];
    return NULL;
}

bool survey_variable_address(struct layout_survey *survey, const struct sim_object *object,
                             uint64_t *address) {
    if (!object || object->kind != OBJECT_VARIABLE)
        return false;
    struct surveyed_module module = survey_module(survey, object->module);
    struct symbol_list variables =
        module.lines ? image_variables(module.image) : (struct symbol_list){0};
    size_t found = 0;
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i].size == object->size &&
            strcmp(variables.items[i].name, object->name) == 0) {
            found += !found || *address != variables.items[i].address;
            *address = variables.items[i].address;
        }
    return found == 1;
}

struct array_type survey_array_type(struct layout_survey *survey, const struct sim_object *object) {
    uint64_t address;
    return survey_variable_address(survey, object, &address)
               ? lines_array_type(survey_module(survey, object->module).lines, address)
               : (struct array_type){0};
}
