//! The parameters of a kernel in TornadoVM's ABI.

use tc_ir::{Element, ParamKind, Space, TornadoAbi, Value};

use super::Writer;
use crate::kernel::Pointee;

/// TornadoVM passes these to every kernel. tc's code uses none of them.
const LEADING: [(&str, Space, Element); 4] = [
    ("_kernel_context", Space::Global, Element::I64),
    ("_constant_region", Space::Constant, Element::U8),
    ("_local_region", Space::Local, Element::U8),
    ("_atomics", Space::Global, Element::I32),
];

const OBJECT: Pointee = Pointee { space: Space::Global, element: Element::U8, is_const: false };

impl Writer<'_, '_> {
    /// Writes the list of parameters, and opens the body with each array's elements and length.
    pub(super) fn tornado_parameters(&mut self, abi: &TornadoAbi) {
        for (name, space, element) in LEADING {
            self.pointer_parameter(Pointee { space, element, is_const: false }, name);
        }
        if abi.has_receiver {
            self.pointer_parameter(OBJECT, "_this");
        }
        let (mut values, mut arrays) = (self.func.params().iter().copied(), Vec::new());
        let mut declared = self.plan.signature.arguments();
        while let Some(value) = values.next() {
            if let Some(ParamKind::Array(_)) = declared.next().map(|param| param.kind) {
                let object = self.unit.namer.local(&format!("{}_object", self.name(value)));
                self.pointer_parameter(OBJECT, &object);
                arrays.extend(values.next().map(|length| (object, [value, length])));
            } else {
                self.push("\n    ");
                self.parameter(value, " ");
                self.push(",");
            }
        }
        self.out.pop();
        self.push(") {\n");
        for ((object, values), &length_offset) in arrays.into_iter().zip(&abi.length_offsets) {
            self.open_array(&object, values, length_offset);
        }
    }

    fn pointer_parameter(&mut self, pointee: Pointee, name: &str) {
        self.push("\n    ");
        self.pointer_type(pointee);
        put!(self.out, " {name},");
    }

    fn open_array(&mut self, object: &str, [elements, length]: [Value; 2], length_offset: u32) {
        self.push("    ");
        self.parameter(elements, " ");
        self.push(" = ");
        self.pointer_cast(self.pointee(elements));
        put!(self.out, "({object} + {});\n", TornadoAbi::HEADER_BYTES);
        let func = self.func;
        let mut exits = self.kernel.cfg.order().iter().flat_map(|&block| func[block].exit.uses());
        if self.kernel.instructions().any(|inst| func[inst].args.contains(&length))
            || exits.any(|it| it == length)
        {
            self.push("    ");
            self.parameter(length, " ");
            self.push(" = *");
            self.pointer_cast(Pointee { element: Element::I32, is_const: true, ..OBJECT });
            put!(self.out, "({object} + {length_offset});\n");
        }
    }
}
