//! The folder of an FMU that holds the binary for a platform.

/// `arch` and `os` are as in `std::env::consts`. FMI 2.0 has short names only for Intel's processors, and since 2.0.4 takes
/// those of 3.0 for the rest.
pub fn folder(is_version_two: bool, arch: &str, os: &str) -> String {
    let os = if os == "macos" { "darwin" } else { os };
    match arch {
        "x86" | "x86_64" if is_version_two => {
            format!("{}{}", if os == "windows" { "win" } else { os }, if arch == "x86" { 32 } else { 64 })
        }
        "arm" => format!("aarch32-{os}"),
        _ => format!("{arch}-{os}"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn folders_have_the_standards_names() {
        for (arch, os, names) in [
            ("x86_64", "linux", ["linux64", "x86_64-linux"]),
            ("x86", "windows", ["win32", "x86-windows"]),
            ("x86_64", "macos", ["darwin64", "x86_64-darwin"]),
            ("aarch64", "macos", ["aarch64-darwin"; 2]),
            ("arm", "linux", ["aarch32-linux"; 2]),
        ] {
            assert_eq!([true, false].map(|is_version_two| super::folder(is_version_two, arch, os)), names);
        }
    }
}
