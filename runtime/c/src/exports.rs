//! Gives one model's functions their names in C.

/// Exports the functions of a model under a prefix, and with `filter`, those of its filter too.
#[macro_export]
macro_rules! export {
    ($model:ty, $prefix:literal $(, $filter:ident)?) => {
        const _: () = {
            use ::core::ffi::c_char;
            use $crate::{Simulation, Slot, Status, calls};

            #[unsafe(export_name = concat!($prefix, "_sizes"))]
            static SIZES: [u8; 32] = $crate::marked_sizes::<$model>();

            $crate::export!(@common Simulation<$model>, concat!($prefix, "_"));
            $crate::export!(@functions concat!($prefix, "_"),
                default_params(values: *mut f64) -> () = calls::defaults::<<$model as $crate::Model>::Params>;
                default_inputs(values: *mut f64) -> () = calls::defaults::<<$model as $crate::Model>::Inputs>;
                start(slot: *mut Slot<Simulation<$model>>, params: *const f64, inputs: *const f64) -> Status = calls::start;
                set_solver(slot: *mut Slot<Simulation<$model>>, step: f64, tolerance: f64, iterations: u32) -> Status =
                    calls::set_solver;
                set_params(slot: *mut Slot<Simulation<$model>>, params: *const f64) -> Status = calls::set_params;
                set_state(slot: *mut Slot<Simulation<$model>>, state: *const f64) -> Status = calls::set_state;
            );
            $($crate::export!(@$filter $model, concat!($prefix, "_filter_"));)?
        };
    };
    (@filter $model:ty, $prefix:expr) => {
        use $crate::Filter;

        $crate::export!(@common Filter<$model>, $prefix);
        $crate::export!(@functions $prefix,
            start(slot: *mut Slot<Filter<$model>>, from: *const Slot<Simulation<$model>>) -> Status = calls::start_filter;
            correct(slot: *mut Slot<Filter<$model>>, readings: *const f64) -> Status = calls::correct;
            get_bands(slot: *const Slot<Filter<$model>>, bands: *mut f64) -> Status = calls::get_bands;
            get_param_bands(slot: *const Slot<Filter<$model>>, bands: *mut f64) -> Status = calls::get_param_bands;
        );
    };
    (@common $content:ty, $prefix:expr) => {
        $crate::export!(@functions $prefix,
            set_inputs(slot: *mut Slot<$content>, inputs: *const f64) -> Status = calls::set_inputs;
            step(slot: *mut Slot<$content>) -> Status = calls::step;
            step_cycle(slot: *mut Slot<$content>) -> Status = calls::step_cycle;
            advance(slot: *mut Slot<$content>, duration: f64) -> Status = calls::advance;
            time(slot: *const Slot<$content>) -> f64 = calls::time;
            get_outputs(slot: *const Slot<$content>, outputs: *mut f64) -> Status = calls::get_outputs;
            get_params(slot: *const Slot<$content>, params: *mut f64) -> Status = calls::get_params;
            get_state(slot: *const Slot<$content>, state: *mut f64) -> Status = calls::get_state;
            warning_count(slot: *const Slot<$content>) -> usize = calls::warning_count;
            get_warning(slot: *const Slot<$content>, index: usize, place: *mut calls::Warning) -> Status = calls::get_warning;
            warning_text(slot: *const Slot<$content>, index: usize, text: *mut c_char, size: usize) -> usize =
                calls::warning_text;
            error_text(slot: *const Slot<$content>, text: *mut c_char, size: usize) -> usize = Slot::error_text;
        );
    };
    (@functions $prefix:expr, $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $job:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!($prefix, stringify!($name)))]
            unsafe extern "C" fn $name($($argument: $type),*) -> $result {
                unsafe { $job($($argument),*) }
            }
        };
    )*};
}

/// Where there is no operating system, a panic cannot be caught. It ends in C's `abort`, which the program provides.
#[macro_export]
macro_rules! abort_on_panic {
    () => {
        #[panic_handler]
        fn panic(_: &::core::panic::PanicInfo<'_>) -> ! {
            unsafe extern "C" {
                safe fn abort() -> !;
            }
            abort()
        }
    };
}
