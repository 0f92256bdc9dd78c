#[allow(unsafe_code)]
fn main() -> std::process::ExitCode {
    // SAFETY: the program's own threads reach the environment only through `std::env`.
    unsafe { splitframe::gpu::share_cores_among_software_devices() };
    splitframe::run_command_line()
}
