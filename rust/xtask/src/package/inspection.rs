//! Reads a library as a player's loader would.

use anyhow::{Result, bail, ensure};
use goblin::Object;
use goblin::elf::Elf;
use goblin::mach::{Mach, MachO, SingleArch};
use goblin::pe::PE;

const ENTRY_SYMBOL: &str = "spawn_budget_init";
/// The README promises this floor.
const NEWEST_GLIBC: [u32; 2] = [2, 34];
/// By the start of their names.
const ON_EVERY_LINUX: [&str; 6] = ["libc.so", "libm.so", "libgcc_s.so", "libdl.so", "libpthread.so", "ld-linux"];
const ON_EVERY_WINDOWS: [&str; 7] =
    ["api-ms-win-", "bcryptprimitives.", "kernel32.", "msvcrt.", "ntdll.", "userenv.", "ws2_32."];

/// Says what the library needs.
pub fn inspect(bytes: &[u8]) -> Result<String> {
    if bytes.starts_with(b"\0asm") {
        return web(bytes);
    }
    match Object::parse(bytes)? {
        Object::Elf(elf) => linux(&elf),
        Object::PE(dll) => windows(&dll),
        Object::Mach(Mach::Binary(binary)) => macos(&[binary]),
        Object::Mach(Mach::Fat(fat)) => {
            let binary = |part| if let Ok(SingleArch::MachO(binary)) = part { Some(binary) } else { None };
            macos(&fat.into_iter().filter_map(binary).collect::<Vec<_>>())
        }
        _ => bail!("it is no library"),
    }
}

fn linux(elf: &Elf) -> Result<String> {
    let exports = elf.dynsyms.iter().filter(|symbol| !symbol.is_import());
    require_entry(exports.filter_map(|symbol| elf.dynstrtab.get_at(symbol.st_name)))?;
    ensure!(elf.syms.is_empty(), "it is not stripped");
    require_among(&elf.libraries, &ON_EVERY_LINUX)?;
    let mut versions = Vec::new();
    for library in elf.verneed.iter().flat_map(|needs| needs.iter()) {
        versions.extend(library.iter().filter_map(|version| elf.dynstrtab.get_at(version.vna_name)));
    }
    Ok(match glibc_floor(&versions)? {
        // Android has a C library of its own.
        [0, 0] => format!("needs {}", elf.libraries.join(", ")),
        [major, minor] => format!("needs glibc {major}.{minor}, and {}", elf.libraries.join(", ")),
    })
}

fn windows(dll: &PE) -> Result<String> {
    ensure!(dll.is_lib && dll.is_64, "it is no 64-bit DLL");
    require_entry(dll.exports.iter().filter_map(|export| export.name))?;
    ensure!({ dll.header.coff_header.number_of_symbol_table } == 0, "it is not stripped");
    require_among(&dll.libraries, &ON_EVERY_WINDOWS)?;
    Ok(format!("needs {}", dll.libraries.join(", ")))
}

fn macos(binaries: &[MachO]) -> Result<String> {
    ensure!(!binaries.is_empty(), "it holds no code");
    for binary in binaries {
        require_entry(binary.exports()?.iter().filter_map(|export| export.name.strip_prefix('_')))?;
    }
    Ok(format!("has code for {} kinds of processor", binaries.len()))
}

fn web(bytes: &[u8]) -> Result<String> {
    let mut exports = Vec::new();
    for section in wasmparser::Parser::new(0).parse_all(bytes) {
        if let wasmparser::Payload::ExportSection(listed) = section? {
            exports.extend(listed.into_iter().flatten().map(|export| export.name));
        }
    }
    require_entry(exports.into_iter())?;
    Ok("needs Extensions Support in the export preset".into())
}

fn require_entry<'a>(mut exports: impl Iterator<Item = &'a str>) -> Result<()> {
    ensure!(exports.any(|name| name == ENTRY_SYMBOL), "it does not export {ENTRY_SYMBOL}");
    Ok(())
}

fn require_among(needed: &[&str], everywhere: &[&str]) -> Result<()> {
    for name in needed {
        let is_everywhere = everywhere.iter().any(|start| name.to_lowercase().starts_with(start));
        ensure!(is_everywhere, "it needs {name}, which a player may not have");
    }
    Ok(())
}

fn glibc_floor(versions: &[&str]) -> Result<[u32; 2]> {
    let read = |version: &&str| {
        let mut numbers = version.strip_prefix("GLIBC_")?.split('.').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    };
    let floor @ [major, minor] = versions.iter().filter_map(read).max().unwrap_or_default();
    ensure!(floor <= NEWEST_GLIBC, "it needs glibc {major}.{minor}. Build it on Debian 12 or Ubuntu 22.04");
    Ok(floor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_is_the_newest_version_by_number_and_may_not_pass_the_promise() {
        assert_eq!(glibc_floor(&["GLIBC_2.9", "GCC_4.2.0", "GLIBC_2.34", "GLIBC_2.3.4"]).ok(), Some([2, 34]));
        assert!(glibc_floor(&["GLIBC_2.17", "GLIBC_2.39"]).is_err());
    }

    #[test]
    fn a_compilers_own_runtime_is_refused() {
        assert!(require_among(&["KERNEL32.dll", "msvcrt.dll"], &ON_EVERY_WINDOWS).is_ok());
        assert!(require_among(&["KERNEL32.dll", "libwinpthread-1.dll"], &ON_EVERY_WINDOWS).is_err());
    }

    #[test]
    fn another_program_is_refused() -> Result<()> {
        let refusal = inspect(&std::fs::read(std::env::current_exe()?)?).err().map(|error| error.to_string());
        assert!(refusal.is_some_and(|text| text.contains(ENTRY_SYMBOL) || text.contains("no 64-bit DLL")));
        Ok(())
    }
}
