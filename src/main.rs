fn main() -> std::process::ExitCode {
    mclens::run()
}
