fn main() {
    // `include_dir` cannot tell Cargo which files it embeds.
    println!("cargo::rerun-if-changed=.");
}
