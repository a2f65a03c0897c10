//! Building the library on Linux for other platforms.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::library::Library;
use crate::process::{announce, output_of, run};
use crate::tools::{emscripten, from_debian, path_with, unpack_from_conda_forge};
use crate::workspace::Workspace;

const STD_SOURCE: &str = "lib/rustlib/src/rust/library";
/// Godot's web templates load a side module, and cannot unwind.
const WEB_FLAGS: &str = "-Cpanic=abort -Clink-arg=-sSIDE_MODULE=2 -Clink-arg=-sWASM_BIGINT \
    -Zlink-native-libraries=no -Zdefault-visibility=hidden";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Platform {
    Windows,
    LinuxArm64,
    AndroidArm64,
    Web,
    WebThreads,
}

impl Platform {
    pub fn library_name(self) -> &'static str {
        match self {
            Self::Windows => "spawn_budget.windows.x86_64.dll",
            Self::LinuxArm64 => "libspawn_budget.linux.arm64.so",
            Self::AndroidArm64 => "libspawn_budget.android.arm64.so",
            Self::Web => "spawn_budget.web.nothreads.wasm",
            Self::WebThreads => "spawn_budget.web.threads.wasm",
        }
    }

    pub fn is_web(self) -> bool {
        matches!(self, Self::Web | Self::WebThreads)
    }

    /// Rust's name for it, and what cargo calls the library.
    fn target(self) -> (&'static str, &'static str) {
        match self {
            Self::Windows => ("x86_64-pc-windows-gnu", "spawn_budget.dll"),
            Self::LinuxArm64 => ("aarch64-unknown-linux-gnu", "libspawn_budget.so"),
            Self::AndroidArm64 => ("aarch64-linux-android", "libspawn_budget.so"),
            Self::Web | Self::WebThreads => ("wasm32-unknown-emscripten", "spawn_budget.wasm"),
        }
    }

    fn flags(self) -> String {
        match self {
            Self::Windows | Self::LinuxArm64 => String::new(),
            // Google Play asks for pages of 16 KiB.
            Self::AndroidArm64 => "-Clink-arg=-Wl,-z,max-page-size=16384".into(),
            Self::Web => WEB_FLAGS.into(),
            Self::WebThreads => format!("{WEB_FLAGS} -Ctarget-feature=+atomics,+bulk-memory -Clink-arg=-pthread"),
        }
    }

    fn linker(self, workspace: &Workspace) -> Result<PathBuf> {
        match self {
            Self::Windows => from_debian("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64"),
            Self::LinuxArm64 => from_debian("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"),
            Self::AndroidArm64 => std::env::var_os("ANDROID_NDK_HOME")
                .map(|ndk| PathBuf::from(ndk).join("toolchains/llvm/prebuilt/linux-x86_64/bin"))
                .map(|folder| folder.join("aarch64-linux-android24-clang"))
                .context("the Android library needs the NDK. Install it, and set ANDROID_NDK_HOME"),
            Self::Web | Self::WebThreads => emscripten(workspace),
        }
    }
}

pub struct Toolchain {
    platform: Platform,
    linker: PathBuf,
    /// Where the target's standard library is not installed or does not fit, it is built from this.
    std_source: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(workspace: &Workspace, platform: Platform) -> Result<Self> {
        let linker = platform.linker(workspace)?;
        let (target, _) = platform.target();
        let rustc = |argument: &str| output_of(Command::new("rustc").current_dir(&workspace.root).arg(argument));
        let sysroot = PathBuf::from(rustc("--print=sysroot")?.trim());
        if !platform.is_web() && sysroot.join("lib/rustlib").join(target).exists() {
            return Ok(Self { platform, linker, std_source: None });
        }
        let version = rustc("--version")?.split(' ').nth(1).unwrap_or_default().to_owned();
        let folder = workspace.target.join(format!("rust-src-{version}"));
        let mut source = sysroot.join(STD_SOURCE);
        if !source.exists() {
            source = unpack_from_conda_forge(&format!("rust-src={version} --no-deps"), &folder, STD_SOURCE)
                .with_context(|| format!("{target} needs Rust's source. Run: rustup component add rust-src"))?;
        }
        Ok(Self { platform, linker, std_source: Some(source) })
    }

    pub fn build(&self, workspace: &Workspace) -> Result<Library> {
        let name = self.platform.library_name();
        let (target, file) = self.platform.target();
        // A folder of its own: build scripts watch RUSTC_BOOTSTRAP, and would run again for this machine's library.
        let folder = workspace.target.join(if self.platform == Platform::Web { "cross-no-threads" } else { "cross" });
        announce(&format!("Building {name} (about 3 minutes, the first time)"));
        let mut cargo = workspace.cargo(&format!("build --release --package spawn_budget --target {target}"));
        let setting = |name| format!("CARGO_TARGET_{}_{name}", target.to_uppercase().replace('-', "_"));
        cargo.env(setting("LINKER"), &self.linker).env(setting("RUSTFLAGS"), self.platform.flags());
        cargo.env("PATH", path_with(&self.linker)?);
        if self.platform.is_web() {
            // The code is optimised already. A higher level at the link runs wasm-opt, and conda-forge's is too old.
            cargo.env("EMCC_CFLAGS", "-O1");
        }
        if self.platform == Platform::Web {
            cargo.args(["--no-default-features", "--features=no-threads"]);
        }
        if let Some(source) = &self.std_source {
            let without_unwinding = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features="];
            cargo.args(if self.platform.is_web() { &without_unwinding[..] } else { &["-Zbuild-std"] });
            cargo.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
        }
        run(cargo.arg("--target-dir").arg(&folder))?;
        Ok(Library { name: name.into(), file: folder.join(target).join("release").join(file) })
    }
}
