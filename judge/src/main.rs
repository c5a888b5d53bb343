fn main() -> std::process::ExitCode {
    judge::commands::main()
}
