//! Writes the linker scripts of the board that emulates the target.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let board = match env::var("TARGET").as_deref() {
        Ok("thumbv7em-none-eabihf") => "m4f",
        Ok("thumbv6m-none-eabi") => "m0",
        Ok("riscv32imc-unknown-none-elf") => "rv32",
        _ => return Err(io::Error::other("no board emulates this target")),
    };
    let log = if cfg!(feature = "log") { "INCLUDE defmt.x\n" } else { "" };
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::copy(format!("memory/{board}.x"), out.join("memory.x"))?;
    fs::write(out.join("board.x"), format!("INCLUDE link.x\n{log}"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rustc-check-cfg=cfg(board, values(\"m4f\", \"m0\", \"rv32\"))");
    println!("cargo::rustc-cfg=board=\"{board}\"");
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
