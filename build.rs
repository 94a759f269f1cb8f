fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |key: &str, value: &str| std::env::var(key).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        // The guard starts on every tool call, and loading libgcc_s is a good part of its run. With the
        // unwinder linked in, nothing needs that library.
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
        // At a fixed address there is nothing to relocate, which saves time and memory at each start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
