//! Tells the code what the build is for. Only one for speed pays for a second copy of the kernels, in `dispatch`. In one
//! for size, the parts of a step are not inlined into each of their callers.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(for_speed, for_size)");
    match std::env::var("OPT_LEVEL").as_deref() {
        Ok("3") => println!("cargo::rustc-cfg=for_speed"),
        Ok("s" | "z") => println!("cargo::rustc-cfg=for_size"),
        _ => {}
    }
}
