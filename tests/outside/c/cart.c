/* Uses every function of a simulation, rightly and wrongly, against the closed form of a mass on a spring. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "cart.h"
/* A program may hold two models. */
#include "estimator_four_bar.h"

static int near(double found, double expected) { return fabs(found - expected) < 1e-6; }

static int says(const cart_simulation *cart, const char *words) {
    char text[200];
    return cart_error_text(cart, text, sizeof text) == strlen(text) && strstr(text, words) != NULL;
}

int main(void) {
    static cart_simulation cart;
    static estimator_four_bar_simulation other;
    double params[CART_PARAMS], inputs[CART_INPUTS], outputs[CART_OUTPUTS], state[CART_STATES];

    assert(cart_step(&cart) == FLATMECH_MISUSE && cart_step(NULL) == FLATMECH_MISUSE && isnan(cart_time(&cart)));
    assert(says(&cart, "not been started"));
    cart_default_params(params);
    params[CART_PARAM_mass] = 0.5;
    assert(cart_start(&cart, params, NULL) == FLATMECH_INVALID_VALUE && says(&cart, "a 100%s cart"));
    assert(cart_get_outputs(&cart, outputs) == FLATMECH_MISUSE);
    char few[4] = "xxx";
    assert(cart_error_text(&cart, few, 3) > 20 && strlen(few) == 2 && cart_error_text(&cart, NULL, 0) > 20);

    /* The balance is under the inputs of the start: 50 N/m at 0.1 m, less the push. */
    params[CART_PARAM_mass] = 8;
    cart_default_inputs(inputs);
    inputs[CART_INPUT_push] = 2;
    assert(cart_start(&cart, params, inputs) == FLATMECH_OK && estimator_four_bar_start(&other, NULL, NULL) == FLATMECH_OK);
    assert(cart_get_params(&cart, params) == FLATMECH_OK && near(params[CART_PARAM_preload], 3));
    assert(cart_set_solver(&cart, 1e-4, 0, 0) == FLATMECH_OK && cart_set_solver(&cart, -1, 0, 0) == FLATMECH_INVALID_VALUE);

    cart_simulation saved = cart;
    inputs[CART_INPUT_push] = 12;
    assert(cart_set_inputs(&cart, inputs) == FLATMECH_OK && cart_advance(&cart, 1) == FLATMECH_OK && near(cart_time(&cart), 1));
    assert(cart_get_outputs(&cart, outputs) == FLATMECH_OK && near(outputs[CART_OUTPUT_x], 0.1 + 0.2 * (1 - cos(2.5))));
    assert(cart_get_state(&cart, state) == FLATMECH_OK && near(state[CART_STATE_rail_speed], 0.5 * sin(2.5)));
    assert(cart_get_outputs(&cart, NULL) == FLATMECH_MISUSE && cart_warning_count(&cart) == 0);

    inputs[CART_INPUT_push] = NAN;
    assert(cart_set_inputs(&cart, inputs) == FLATMECH_OK && cart_step(&cart) == FLATMECH_INVALID_VALUE);
    assert(says(&cart, "`push`") && near(cart_time(&cart), 1));

    cart = saved;
    assert(cart_get_state(&cart, state) == FLATMECH_OK && near(state[CART_STATE_rail_position], 0.1));
    state[CART_STATE_rail_position] = 6;
    params[CART_PARAM_mass] = 2;
    assert(cart_set_state(&cart, state) == FLATMECH_OK && cart_set_params(&cart, params) == FLATMECH_OK);
    assert(cart_get_outputs(&cart, outputs) == FLATMECH_OK && near(outputs[CART_OUTPUT_a], -50 * 5.9 / 2));

    flatmech_warning warning;
    char text[200];
    assert(cart_advance(&cart, 0.01) == FLATMECH_OK && cart_warning_count(&cart) == 1);
    assert(cart_get_warning(&cart, 0, &warning) == FLATMECH_OK && warning.kind == FLATMECH_WARNING_WATCH && warning.worst > 5.9);
    assert(cart_warning_text(&cart, 0, text, sizeof text) > 0 && strstr(text, "off its rail"));
    assert(cart_get_warning(&cart, 1, &warning) == FLATMECH_MISUSE && cart_warning_text(&cart, 1, text, sizeof text) == 0);
    return 0;
}
