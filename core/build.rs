//! Tells the crate what the target can do, where stable Rust has no `cfg` for it.

fn main() {
    let target = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(dsp, baseline)");
    // Every Armv7E-M part has the DSP instructions. On Armv8-M they are optional.
    if target.starts_with("thumbv7em") {
        println!("cargo::rustc-cfg=dsp");
    }
    // Cortex-M0, M0+ and M23: no FPU, no long multiply, and eight registers at hand.
    if target.starts_with("thumbv6m") || target.starts_with("thumbv8m.base") {
        println!("cargo::rustc-cfg=baseline");
    }
}
