// Moves particles that an array points to, then particles that it holds.
#include "../pair.h"

enum {
    BITS = 19,
    PARTICLES = 1 << BITS,
    STEPS = 36
};

struct particle {
    double x, y, z, speed_x, speed_y, speed_z;
};

static void move(struct particle *particle) {
    particle->x += particle->speed_x;
    particle->y += particle->speed_y;
    particle->z += particle->speed_z;
}

KERNEL void move_pointed_to(struct particle **particles) {
    for (int i = 0; i < PARTICLES; i++)
        move(particles[i]);
}

KERNEL void move_held(struct particle *particles) {
    for (int i = 0; i < PARTICLES; i++)
        move(&particles[i]);
}

static uint64_t run(bool after) {
    struct particle *particles = allocate(PARTICLES * sizeof *particles);
    struct particle **pointers = allocate(PARTICLES * sizeof *pointers);
    for (uint32_t i = 0; i < PARTICLES; i++) {
        particles[i] = (struct particle){.speed_x = i % 8, .speed_y = 1, .speed_z = 2};
        if (!after)
            pointers[i] = &particles[shuffled(i, BITS)];
    }
    for (int step = 0; step < STEPS; step++)
        if (after)
            move_held(particles);
        else
            move_pointed_to(pointers);
    double sum = 0;
    for (int i = 0; i < PARTICLES; i++)
        sum += particles[i].x + particles[i].y + particles[i].z;
    return (uint64_t)sum;
}
