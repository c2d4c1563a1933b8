//! Refuses what other compilers' code would misread, wherever it could meet such code.
//!
//! Some signatures have no rule in the platform's ABI, and gcc and LLVM differ on them. Some
//! functions ask for another calling convention than C's. Between its own functions tc passes both
//! kinds in a way of its own, which is right only while it compiles both ends.

use std::fmt::Display;

use tc_bitcode::{self as ll, Attribute, Opcode, Place, TypeKind, ValueKind};
use tc_ir::{Diagnostic, Frame, Result};

use super::places::Places;
use super::{Translator, file_name, unsupported};

/// LLVM's numbers for C's convention, `fastcc` and System V's.
const PLAIN: [u32; 3] = [0, 8, 78];
/// These take their arguments as C does, and only preserve more registers: `coldcc`,
/// `preserve_most`, `preserve_all` and `aarch64_vector_pcs`. So tc's code can call such a function.
const PRESERVING: [u32; 4] = [9, 14, 15, 97];

fn refusal(what: impl Display, whose: impl Display, hint: &str) -> Diagnostic {
    unsupported(format_args!("{what} in {whose}, where it meets other compilers' code"))
        .with_hint(hint)
}

fn other_convention(whose: impl Display) -> Diagnostic {
    let hint = "remove the attribute, or make the function static and call it only by its name";
    refusal("a calling convention other than C's", whose, hint)
}

/// Its `va_list` would not be C's either, so this holds even within the module.
pub fn check_variadic_convention(function: ll::Value) -> Result<()> {
    let convention = function.calling_convention();
    let is_like_c = PLAIN.contains(&convention) || PRESERVING.contains(&convention);
    if is_like_c || !function.value_type().is_variadic() {
        return Ok(());
    }
    let error = unsupported("a variadic function with a calling convention other than C's");
    Err(error.with_hint("remove the attribute"))
}

impl<'m> Translator<'m> {
    /// Checks `function` if other code could call it, and each of its calls whose callee could be
    /// such code. An exported name counts only in an object file.
    pub fn check_edges(&mut self, function: ll::Value<'m>, is_object: bool) -> Result<()> {
        let is_exported = is_object && function.linkage() != ll::Linkage::Internal;
        if let Err(error) = self.check_function(function)
            && (is_exported || has_address_taken(function))
        {
            let first = function.instructions().find_map(ll::Value::location);
            return Err(self.located(error, function, first));
        }
        for call in function.instructions().filter(|inst| inst.opcode() == Opcode::Call) {
            if !matches!(call.callee().kind(), ValueKind::Function | ValueKind::Assembly) {
                let places = self.placed(Places::of_call(self, call), call.arguments());
                let checked = self.check_call(call, &places, &"a call through a pointer");
                checked.map_err(|error| self.located(error, function, call.location()))?;
            }
        }
        Ok(())
    }

    /// What cannot be placed at all is left to the translation, which knows its line.
    fn placed(
        &mut self,
        mut places: Places<'m>,
        arguments: impl Iterator<Item = ll::Value<'m>>,
    ) -> Places<'m> {
        _ = places.result(self);
        for (position, argument) in arguments.enumerate() {
            _ = places.argument(self, position, argument.ty());
        }
        places
    }

    fn check_function(&mut self, function: ll::Value<'m>) -> Result<()> {
        let saves_all =
            function.attributes(Place::Function).text("no_caller_saved_registers").is_some();
        if saves_all || !PLAIN.contains(&function.calling_convention()) {
            return Err(other_convention(function.name()));
        }
        let places = self.placed(Places::of_function(self, function), function.params());
        self.check_signature(function, &places, &function.name())
    }

    /// `places` has been through the call's result and arguments.
    pub(super) fn check_call(
        &self,
        call: ll::Value<'m>,
        places: &Places<'m>,
        whose: &dyn Display,
    ) -> Result<()> {
        let convention = call.calling_convention();
        if !PLAIN.contains(&convention) && !PRESERVING.contains(&convention) {
            return Err(other_convention(whose));
        }
        self.check_signature(call, places, whose)
    }

    fn check_signature(
        &self,
        owner: ll::Value<'m>,
        places: &Places<'m>,
        whose: &dyn Display,
    ) -> Result<()> {
        // It comes first, or after the result's pointer.
        if (0..2).any(|it| owner.attributes(Place::Param(it)).has(Attribute::NEST)) {
            return Err(refusal("a static chain", whose, "pass it as an argument"));
        }
        let Some(ty) = places.irregular else { return Ok(()) };
        let is_wide = matches!(ty.kind(), TypeKind::Vector(..)) && ty.bits() > 128;
        let hint = match is_wide && !places.is_aarch64() {
            true => "compile with -mavx for 32 bytes or -mavx512f for 64, or pass a pointer",
            false => "the ABI has no rule for this type, so pass a pointer in its place",
        };
        Err(refusal(format_args!("passing a {ty}"), whose, hint))
    }

    fn located(
        &self,
        error: Diagnostic,
        function: ll::Value<'m>,
        location: Option<ll::Location<'m>>,
    ) -> Diagnostic {
        let path = location.map_or_else(|| self.module.source_file().into(), |it| it.file());
        error.with_frames(vec![Frame {
            file: file_name(&path).to_owned(),
            method: function.source_name().unwrap_or_else(|| function.name().into()).into_owned(),
            line: location.map(|it| it.line()).filter(|&line| line > 0),
            bytecode_index: None,
        }])
    }
}

fn has_address_taken(function: ll::Value) -> bool {
    let only_calls = |user: ll::Value| match user.opcode() {
        Opcode::Call => user.arguments().all(|argument| argument != function),
        _ => user.kind() == ValueKind::Label,
    };
    !function.users().all(only_calls)
}
