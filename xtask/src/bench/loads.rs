//! The work that is timed. Each load gets a folder of its own, outside git.

use std::path::Path;
use std::{fs, io};

pub struct Load {
    pub name: &'static str,
    pub lay_out: fn(&Path) -> io::Result<()>,
    pub command: &'static str,
}

pub const LOADS: [Load; 5] = [
    Load { name: "C build: 30 files, `make -j2`", lay_out: c_project, command: "make -s -B -j2" },
    Load { name: "1,000 short processes", lay_out: nothing, command: "for i in $(seq 1000); do /bin/true; done" },
    Load { name: "`grep -r` over 20,000 files", lay_out: small_files, command: "grep -r absent . || [ $? = 1 ]" },
    Load { name: "One-byte reads and writes", lay_out: one_file, command: "dd if=in of=out bs=1 status=none" },
    Load { name: "`true` among 20,000 files", lay_out: small_files, command: "true" },
];

fn nothing(_: &Path) -> io::Result<()> {
    Ok(())
}

fn one_file(folder: &Path) -> io::Result<()> {
    fs::write(folder.join("in"), vec![b'x'; 500_000])
}

fn c_project(folder: &Path) -> io::Result<()> {
    const HEADERS: &str = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
    const MAKEFILE: &str = "CFLAGS = -O2\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n";
    for unit in 1..30 {
        let function = |n| {
            format!(
                "int f{unit}_{n}(char *s) {{ int t = 0; while (*s) t += strtol(s++, 0, 10) % {n}; return printf(\"%d\", t); }}\n"
            )
        };
        fs::write(
            folder.join(format!("unit{unit}.c")),
            HEADERS.to_owned() + &(1..20).map(function).collect::<String>(),
        )?;
    }
    fs::write(folder.join("main.c"), "int main(void) { return 0; }\n")?;
    fs::write(folder.join("Makefile"), MAKEFILE)
}

fn small_files(folder: &Path) -> io::Result<()> {
    for group in 0..200 {
        let folder = folder.join(format!("d{group}"));
        fs::create_dir(&folder)?;
        for file in 0..100 {
            fs::write(folder.join(format!("f{file}.txt")), "a line of text\n".repeat(20 + 4 * file))?;
        }
    }
    Ok(())
}
