/* Steps until the model stops itself, and prints the time and the level. */
#include <stdio.h>

#include "filling.h"

int main(void) {
    static filling_simulation vessel;
    double outputs[FILLING_OUTPUTS];
    int status = filling_start(&vessel, NULL, NULL);
    while (status == FLATMECH_OK) {
        status = filling_step(&vessel);
    }
    filling_get_outputs(&vessel, outputs);
    printf("%.9f %.9f\n", filling_time(&vessel), outputs[FILLING_OUTPUT_y]);
    return status != FLATMECH_STOPPED;
}
