//! `cargo xtask test-windows` and `test-web`: the suites on another platform's library, as it is shipped.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use tiny_http::{Header, Response, Server};

use super::runner;
use super::suites::{CHECKED, wanted};
use crate::addon::Addon;
use crate::copies_2d;
use crate::export::Preset;
use crate::godot::{Godot, run_cleanly};
use crate::library::Library;
use crate::package::cross::{Platform, Toolchain};
use crate::process::announce;
use crate::tally::Tally;
use crate::tools::{emscripten, from_debian, path_with};
use crate::workspace::Workspace;

const CANNOT_RUN: [(&str, &str); 4] = [
    ("display/", "there is no display"),
    ("sources/multiplayer", "this Godot has no ENet"),
    ("network/processes", "this Godot has no ENet"),
    ("server/self_checks", "it needs the checked library"),
];

pub fn run(workspace: &Workspace, platform: Platform, filter: &str) -> Result<bool> {
    let godot = Godot::find(workspace)?;
    let mut tally = Tally::new(filter);
    let folder = export(workspace, &godot, platform)?;
    for (suite, why) in CANNOT_RUN {
        tally.skip(suite, why);
    }
    let address = if platform.is_web() { Some(serve(folder.clone())?) } else { None };
    let has_threads = platform != Platform::Web;
    for setup in wanted(CHECKED, filter).into_iter().filter(|it| has_threads || !it.starts_with("threaded")) {
        fs::write(folder.join("override.cfg"), format!("_custom_features=\"{}\"\n", setup.replace('-', ",")))?;
        let arguments = format!("--headless --verbose --fixed-fps 60 -- --setup={setup} --filter={filter}");
        let command = match &address {
            Some(address) => in_chromium(workspace, address, &arguments)?,
            None => under_wine(workspace, &folder, &arguments)?,
        };
        runner::run(setup, command, runner::TIME_LIMIT, &mut tally)?;
    }
    Ok(tally.finish())
}

fn export(workspace: &Workspace, godot: &Godot, platform: Platform) -> Result<PathBuf> {
    let project = workspace.tests();
    let folder = workspace.scratch(if platform.is_web() { "web" } else { "windows" })?;
    let libraries = [Library::build(workspace)?, Toolchain::find(workspace, platform)?.build(workspace)?];
    copies_2d::write(workspace)?;
    godot.prepare(workspace, &project, &Addon::with(workspace, &libraries)?)?;
    let options = format!(
        "custom_template/debug=\"{}\"\nbinary_format/architecture=\"x86_64\"\n\
         variant/extensions_support=true\nvariant/thread_support={}",
        template(workspace, platform)?,
        platform == Platform::WebThreads
    );
    let (name, file) = if platform.is_web() { ("Web", "game.html") } else { ("Windows Desktop", "game.exe") };
    let left_out = CANNOT_RUN.map(|(suite, _)| format!("suites/{suite}*")).join(",");
    let _preset = Preset::write(&project, name, &options, &left_out)?;
    let mut command = godot.headless(&project);
    command.args(["--export-debug", "release"]).arg(folder.join(file));
    run_cleanly(command, 300)?;
    fs::write(folder.join("index.html"), include_str!("web_page.html").replace("LIBRARY", platform.library_name()))?;
    Ok(folder)
}

fn template(workspace: &Workspace, platform: Platform) -> Result<String> {
    from_debian("scons", "scons")?;
    let (kind, compiler) = match platform {
        Platform::Web => ("web", emscripten(workspace)?),
        Platform::WebThreads => ("web-threads", emscripten(workspace)?),
        _ => {
            from_debian("ld.lld", "lld")?;
            from_debian("llvm-ar", "llvm")?;
            ("windows", from_debian("x86_64-w64-mingw32-g++-posix", "g++-mingw-w64-x86-64-posix")?)
        }
    };
    announce("Building Godot's template (about 20 minutes, the first time)");
    let mut build = Command::new("bash");
    build.arg(workspace.root.join("tools/build-template")).arg(kind).env("PATH", path_with(&compiler)?);
    let output = build.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the template could not be built. That needs Debian's sources");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

fn under_wine(workspace: &Workspace, folder: &Path, arguments: &str) -> Result<Command> {
    // Rust asks it for random numbers. Windows 10 has it, and Debian 12's Wine does not.
    fs::write(folder.join("random.def"), "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")?;
    let mut link = Command::new("x86_64-w64-mingw32-gcc");
    crate::process::run(link.current_dir(folder).args(["-shared", "random.def", "-o", "bcryptprimitives.dll"]))?;
    let mut wine = Command::new(from_debian("wine", "wine wine64")?);
    wine.env("WINEPREFIX", workspace.target.join("wine")).env("WINEDEBUG", "-all");
    wine.arg(folder.join("game.exe")).args(arguments.split(' '));
    Ok(wine)
}

/// The page prints to the browser's log, and closes itself when the game quits.
fn in_chromium(workspace: &Workspace, address: &str, arguments: &str) -> Result<Command> {
    let mut browser = Command::new(from_debian("chromium", "chromium")?);
    let flags = "--headless --enable-logging=stderr --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --disable-quic --disable-gpu \
                 --autoplay-policy=no-user-gesture-required --mute-audio";
    browser.args(flags.split(' ')).arg(format!("--user-data-dir={}", workspace.scratch("chromium")?.display()));
    // The template is not optimised, and one call of a script takes a large part of the usual stack.
    browser.arg("--js-flags=--stack-size=7000");
    // Chromium does not start as root with its sandbox.
    let is_root = crate::process::output_of(Command::new("id").arg("-u"))?.trim() == "0";
    if is_root {
        browser.arg("--no-sandbox");
    }
    // Without threads the dummy driver never mixes, and so never frees a sound that has stopped.
    let arguments = arguments.replace("--headless", "--headless --audio-driver AudioWorklet");
    browser.arg(format!("http://{address}/index.html#{}", arguments.replace(' ', "&")));
    Ok(browser)
}

/// On loopback, until the program ends. The headers allow threads.
fn serve(folder: PathBuf) -> Result<String> {
    let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
    let address = server.server_addr().to_ip().context("the server has no address")?.to_string();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let name = Path::new(request.url()).file_name().unwrap_or_default().to_owned();
            let Ok(file) = File::open(folder.join(&name)) else { continue };
            let kind = match Path::new(&name).extension().and_then(|it| it.to_str()) {
                Some("html") => "text/html",
                Some("js") => "text/javascript",
                _ => "application/wasm",
            };
            let mut response = Response::from_file(file);
            let isolation =
                [("Cross-Origin-Opener-Policy", "same-origin"), ("Cross-Origin-Embedder-Policy", "require-corp")];
            for (field, value) in isolation.into_iter().chain([("Content-Type", kind)]) {
                if let Ok(header) = Header::from_bytes(field, value) {
                    response.add_header(header);
                }
            }
            if let Err(error) = request.respond(response) {
                eprintln!("warning: {} was not sent: {error}", name.display());
            }
        }
    });
    Ok(address)
}
