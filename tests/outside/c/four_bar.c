/* Runs the four-bar of the Kalman filter paper, and with WITH_FILTER, a filter that starts with the wrong pump pressure.
 * Each line that it prints has a name, and the bits of some doubles in hexadecimal. */
#include "board.h"
#include "estimator_four_bar.h"

enum { STEPS = 6000, STEPS_IN_ROW = 100, OUTPUTS = ESTIMATOR_FOUR_BAR_OUTPUTS };

static estimator_four_bar_simulation machine;

static void print(const char *name, const double *values, int count) {
    board_write(name);
    for (int k = 0; k < count; k++) {
        union {
            double value;
            uint64_t bits;
        } number = {values[k]};
        char text[18] = " ";
        for (int digit = 0; digit < 16; digit++) text[16 - digit] = "0123456789abcdef"[(number.bits >> 4 * digit) & 15];
        board_write(text);
    }
    board_write("\n");
}

static void print_one(const char *name, double value) { print(name, &value, 1); }

/* The mean and the greatest count of instructions, and the stack. */
typedef struct {
    double values[3];
} cost;

static void charge(cost *cost, uint64_t since) {
    double instructions = (double)(uint32_t)(board_instructions() - since);
    cost->values[0] += instructions / STEPS;
    if (instructions > cost->values[1]) cost->values[1] = instructions;
}

static int simulate(const char *name, uint32_t max_iterations) {
    double outputs[OUTPUTS];
    cost cost = {{0}};
    board_mark_stack();
    uint64_t begun = board_instructions();
    if (estimator_four_bar_start(&machine, NULL, NULL)) return 1;
    print_one("start_instructions", (double)(uint32_t)(board_instructions() - begun));
    print_one("start_stack", board_stack_used());
    if (estimator_four_bar_set_solver(&machine, ESTIMATOR_FOUR_BAR_STEP, ESTIMATOR_FOUR_BAR_TOLERANCE, max_iterations))
        return 1;
    board_mark_stack();
    for (int step = 1; step <= STEPS; step++) {
        begun = board_instructions();
        if (estimator_four_bar_step_cycle(&machine)) return 1;
        charge(&cost, begun);
        if (estimator_four_bar_get_outputs(&machine, outputs)) return 1;
        if (step % STEPS_IN_ROW == 0) print(name, outputs, OUTPUTS);
    }
    cost.values[2] = board_stack_used();
    print(max_iterations ? "real_time_cost" : "step_cost", cost.values, 3);
    return 0;
}

#ifdef WITH_FILTER
static estimator_four_bar_filter filter;

static int follow(void) {
    double params[ESTIMATOR_FOUR_BAR_PARAMS], outputs[OUTPUTS], readings[ESTIMATOR_FOUR_BAR_SENSORS];
    cost cost = {{0}};
    estimator_four_bar_default_params(params);
    params[ESTIMATOR_FOUR_BAR_PARAM_pump_pressure] *= 1.1;
    if (estimator_four_bar_start(&machine, params, NULL)) return 1;
    board_mark_stack();
    if (estimator_four_bar_filter_start(&filter, &machine)) return 1;
    print_one("filter_start_stack", board_stack_used());
    if (estimator_four_bar_start(&machine, NULL, NULL)) return 1;
    board_mark_stack();
    for (int step = 1; step <= STEPS; step++) {
        if (estimator_four_bar_step_cycle(&machine) || estimator_four_bar_get_outputs(&machine, outputs)) return 1;
        readings[ESTIMATOR_FOUR_BAR_SENSOR_angle] = outputs[ESTIMATOR_FOUR_BAR_OUTPUT_angle];
        readings[ESTIMATOR_FOUR_BAR_SENSOR_rate] = outputs[ESTIMATOR_FOUR_BAR_OUTPUT_rate];
        readings[ESTIMATOR_FOUR_BAR_SENSOR_p1] = outputs[ESTIMATOR_FOUR_BAR_OUTPUT_p1];
        readings[ESTIMATOR_FOUR_BAR_SENSOR_p2] = outputs[ESTIMATOR_FOUR_BAR_OUTPUT_p2];
        readings[ESTIMATOR_FOUR_BAR_SENSOR_p3] = outputs[ESTIMATOR_FOUR_BAR_OUTPUT_p3];
        uint64_t begun = board_instructions();
        if (estimator_four_bar_filter_step_cycle(&filter) || estimator_four_bar_filter_correct(&filter, readings)) return 1;
        charge(&cost, begun);
        if (estimator_four_bar_filter_get_outputs(&filter, outputs)) return 1;
        if (step % STEPS_IN_ROW == 0) print("estimate", outputs, OUTPUTS);
    }
    cost.values[2] = board_stack_used();
    print("filter_cost", cost.values, 3);
    if (estimator_four_bar_filter_get_params(&filter, params)) return 1;
    print_one("pump_pressure", params[ESTIMATOR_FOUR_BAR_PARAM_pump_pressure]);
    if (estimator_four_bar_filter_get_param_bands(&filter, params)) return 1;
    print_one("pump_pressure_band", params[ESTIMATOR_FOUR_BAR_PARAM_pump_pressure]);
    print_one("filter_size", sizeof filter);
    return 0;
}
#endif

int main(void) {
    print_one("simulation_size", sizeof machine);
    if (simulate("row", 0) || simulate("real_time_row", 3)) return 1;
#ifdef WITH_FILTER
    return follow();
#else
    return 0;
#endif
}
