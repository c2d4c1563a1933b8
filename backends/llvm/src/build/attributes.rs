//! The attributes of functions, of calls and of their arguments.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{AnyType, AnyTypeEnum};
use inkwell::values::{CallSiteValue, FunctionValue};
use tc_ir::{Function, Op, ValueData};

use super::Unit;

impl<'c> Unit<'c, '_> {
    /// An attribute that has no value, or whose value is 0. For `memory` that means none.
    pub fn flag(&self, name: &str) -> Attribute {
        self.numbered(name, 0)
    }

    pub fn numbered(&self, name: &str, value: u64) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    fn typed(&self, name: &str, ty: AnyTypeEnum) -> Attribute {
        self.context.create_type_attribute(Attribute::get_named_enum_kind_id(name), ty)
    }

    /// Lets LLVM move `call`, merge it with its like, or drop it.
    pub fn mark_pure(&self, call: CallSiteValue) {
        for name in ["memory", "nounwind", "willreturn"] {
            call.add_attribute(AttributeLoc::Function, self.flag(name));
        }
    }

    /// The attributes for an argument or a parameter that `marker` says is not passed as it is.
    pub fn passing(&self, func: &Function, marker: &ValueData) -> Vec<Attribute> {
        match marker.op {
            Op::ByValue | Op::ByValueParam => {
                let [bytes, align] =
                    [1, 2].map(|n| func.as_bits(marker.args[n]).expect("it was verified"));
                let copy = self.typed("byval", self.bytes_type(bytes).as_any_type_enum());
                vec![copy, self.numbered("align", align)]
            }
            // The type says how many bytes LLVM may take to be there, and tc's IR does not know.
            _ if self.is_result_pointer(marker) => {
                vec![self.typed("sret", self.bytes_type(0).as_any_type_enum())]
            }
            _ => Vec::new(),
        }
    }

    /// LLVM splits 512-bit vectors unless it is told that they are meant. A vector that the
    /// function passes needs its register even if the level has none so wide.
    pub fn describe_function(&self, func: &Function, function: FunctionValue) {
        let own = self.request.level.vector_bytes().unwrap_or(16);
        let (bytes, target) = match func.widest_passed_bytes() {
            _ if self.is_aarch64() => (own, None),
            64 if own < 64 => (64, Some(("target-cpu", "x86-64-v4"))),
            32 if own < 32 => (32, Some(("target-features", "+avx"))),
            _ => (own, None),
        };
        let bits = &*(8 * bytes).to_string();
        let settings = [
            ("probe-stack", "inline-asm"),
            ("tune-cpu", &self.host),
            ("min-legal-vector-width", bits),
            ("prefer-vector-width", bits),
        ];
        let settings = settings.into_iter().chain(target);
        let settings = settings.map(|(key, text)| self.context.create_string_attribute(key, text));
        let flags = ["nounwind", "null_pointer_is_valid"].map(|name| self.flag(name));
        settings.chain(flags).for_each(|it| function.add_attribute(AttributeLoc::Function, it));
        let declared = self.request.module.attributes.get(&func.name);
        if let Some(align) = declared.and_then(|it| it.align) {
            function.as_global_value().set_alignment(align);
        }
    }
}
