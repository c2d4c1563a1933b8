//! Calls of the language's own `printf`.

use tc_ir::{Value, format};

use super::{Level, Want, Writer};

impl Writer<'_, '_> {
    pub(super) fn print(&mut self, inst: Value) {
        let (func, data) = (self.func, &self.func[inst]);
        let types = data.args.iter().map(|&arg| func.ty(arg));
        let long = self.dialect.long_suffix.to_lowercase();
        self.push("printf(\"");
        for byte in format::for_c(func.text(data.symbol()), types, &long).bytes() {
            match byte {
                b'\n' => self.push("\\n"),
                // `??/` is a backslash to compilers that know trigraphs.
                b'"' | b'\\' | b'?' => self.out.extend(['\\', byte.into()]),
                b' '..=b'~' => self.out.push(byte.into()),
                _ => put!(self.out, "\\{byte:03o}"),
            }
        }
        self.push("\"");
        for &arg in &data.args {
            self.push(", ");
            self.operand(arg, Want::Signed, Level::Any);
        }
        self.push(")");
    }
}
