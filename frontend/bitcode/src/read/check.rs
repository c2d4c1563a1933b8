//! The rules of LLVM's verifier that tc relies on.

use rustc_hash::FxHashSet;

use crate::fault::{Fault, Result};
use crate::nodes::{Body, Detail, Node, Nodes};
use crate::types::{Form, TypeId, Types};
use crate::{Module, Opcode, Value, ValueKind};

/// How many expressions and aliases one constant may be made of, counting each as often as it
/// occurs. A constant that contains itself passes this too.
const MAX_EXPRESSIONS: u32 = 200;

/// Looks at a table before the module has it, and so without the views.
#[derive(Clone, Copy)]
struct Checker<'m> {
    module: &'m Module,
    types: &'m Types,
    nodes: &'m Nodes,
}

/// Checks the nodes that are no instructions.
pub fn constants(module: &Module, nodes: &Nodes) -> Result<()> {
    let checker = Checker { module, types: &module.types, nodes };
    let constants = nodes.all.iter().take_while(|node| node.kind != ValueKind::Instruction);
    let has_parts = |node: &&Node| match node.kind {
        ValueKind::Aggregate => !matches!(node.detail, Detail::Bytes { .. }),
        kind => kind == ValueKind::Expression || node.operand_count > 0,
    };
    for node in constants.filter(has_parts) {
        if !checker.is_sound_constant(node) {
            return Err(checker.refusal(node));
        }
        let is_expression =
            matches!(node.kind, ValueKind::Expression | ValueKind::Alias | ValueKind::Ifunc);
        if is_expression && checker.spend(node, &mut { MAX_EXPRESSIONS }).is_none() {
            let what = format!("a constant of over {MAX_EXPRESSIONS} expressions and aliases");
            return Err(Fault::too_large(what));
        }
    }
    Ok(())
}

/// Checks the body of `function`, and gives its [far uses](Value::far_uses).
pub fn body(function: Value, body: &Body) -> Result<Vec<[u32; 2]>> {
    let (module, nodes) = (function.module, &body.nodes);
    let checker = Checker { module, types: &module.types, nodes };
    constants(module, nodes)?;
    checker.attributes(function.global().attributes)?;
    let (result, mut far_uses) = (function.value_type().result().data.id, Vec::new());
    let (first_inst, after_entry) = (body.block_starts[0], nodes.first + body.block_starts[1]);
    let mut previous = Opcode::Other;
    for node in &nodes.all[first_inst as usize..] {
        let is_sound = match node.opcode {
            Opcode::Phi => {
                (previous == Opcode::Phi || previous.is_terminator())
                    && checker.operands(node).all(|operand| operand.ty == node.ty)
            }
            opcode if opcode.is_terminator() => checker.is_sound_terminator(node, result),
            _ => checker.is_sound(node),
        };
        if !is_sound {
            return Err(checker.refusal(node));
        }
        if let (Detail::Call { attributes, .. }, true) =
            (node.detail, module.attributes.has_unknown)
        {
            checker.attributes(attributes)?;
        }
        for (position, &operand) in nodes.operands(node).iter().enumerate() {
            // The entry dominates every block.
            if operand >= after_entry {
                let is_phi = node.opcode == Opcode::Phi;
                let user = if is_phi { nodes.extras(node)[position] } else { node.block };
                let home = checker.node(operand).block;
                far_uses.extend((home != user).then_some([home, user]));
            }
        }
        previous = node.opcode;
    }
    Ok(far_uses)
}

impl<'m> Checker<'m> {
    #[inline]
    fn node(self, number: u32) -> &'m Node {
        self.module.value(self.nodes, number).node
    }

    #[inline]
    fn operands(self, node: &Node) -> impl ExactSizeIterator<Item = &'m Node> {
        let nodes = if node.number < self.nodes.first { &self.module.nodes } else { self.nodes };
        nodes.operands(node).iter().map(move |&number| self.node(number))
    }

    fn attributes(self, list: u32) -> Result<()> {
        let unknown = self.module.attributes.list(list).find_map(|group| group.unknown);
        unknown.map_or(Ok(()), |it| Err(Fault::unknown("an attribute with the encoding", it)))
    }

    /// Nothing is known of the rules for a type that tc does not have.
    #[cold]
    fn refusal(self, node: &Node) -> Fault {
        let element = if let Detail::Element { ty, .. } = node.detail { ty } else { node.ty };
        let mut types = self.operands(node).map(|it| it.ty).chain([node.ty, element]);
        match types.find(|&ty| matches!(self.types[ty].form, Form::Other(_))) {
            Some(ty) => Fault::unsupported(format!("the type {}", self.module.ty(ty))),
            None if node.opcode == Opcode::Other => {
                Fault::invalid("a constant does not fit its type")
            }
            None => Fault::invalid(format!("a `{}` is malformed", node.opcode.name())),
        }
    }

    fn spend(self, node: &Node, budget: &mut u32) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        let is_compound = |it: &&Node| it.operand_count > 0 && it.kind != ValueKind::Variable;
        self.operands(node).filter(is_compound).try_for_each(|it| self.spend(it, budget))
    }

    fn is_sound_constant(self, node: &Node) -> bool {
        let is_constant = |it: &Node| !matches!(it.kind, ValueKind::Argument | ValueKind::Assembly);
        let mut operands = self.operands(node);
        let mut all_are = |ty: TypeId, count: u64| {
            operands.len() as u64 == count && operands.all(|it| it.ty == ty && is_constant(it))
        };
        match (node.kind, &self.types[node.ty].form) {
            (ValueKind::Variable, _) => {
                all_are(self.module.globals[node.number as usize].value_type, 1)
            }
            (ValueKind::Alias | ValueKind::Ifunc, _) => all_are(node.ty, 1),
            (ValueKind::Label, Form::Pointer(_)) => {
                self.operands(node).all(|it| it.kind == ValueKind::Function)
            }
            (ValueKind::Aggregate, _) if matches!(node.detail, Detail::Splat) => true,
            (ValueKind::Aggregate, &Form::Array(element, count)) => all_are(element, count),
            (ValueKind::Aggregate, &Form::Vector(lane, count)) => all_are(lane, count.into()),
            (ValueKind::Aggregate, Form::Struct { fields, .. }) => {
                self.operands(node).all(is_constant)
                    && self.operands(node).map(|it| it.ty).eq(fields.iter().copied())
            }
            (ValueKind::Expression, _) => {
                self.operands(node).all(is_constant) && self.is_sound(node)
            }
            _ => false,
        }
    }

    /// The form of a scalar, or of a vector's lanes.
    #[inline]
    fn lane(self, ty: TypeId) -> &'m Form {
        &self.types[self.types.lanes(ty).0].form
    }

    #[inline]
    fn is_pointer(self, node: &Node) -> bool {
        matches!(self.types[node.ty].form, Form::Pointer(_))
    }

    #[inline]
    fn is_int(self, node: &Node) -> bool {
        matches!(self.types[node.ty].form, Form::Int(_))
    }

    /// For an expression, or an instruction that is no phi or terminator.
    #[inline(always)]
    fn is_sound(self, node: &Node) -> bool {
        use Opcode::*;
        let (types, ty, words) = (self.types, node.ty, self.nodes.operands(node));
        let operand = |position: usize| self.node(words[position]);
        let lanes = |ty| types.lanes(ty).1;
        match node.opcode {
            Load | VaArg => self.is_pointer(operand(0)) && types[ty].is_sized,
            Store => self.is_pointer(operand(1)) && types[operand(0).ty].is_sized,
            Alloca => self.is_int(operand(0)) && self.is_sized_element(node),
            GetElementPtr => self.is_sound_address(node),
            Call => self.is_sound_call(node),
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                matches!(self.lane(ty), Form::Int(_)) && operand(0).ty == ty && operand(1).ty == ty
            }
            FAdd | FSub | FMul | FDiv | FRem | FNeg => {
                is_float(self.lane(ty)) && self.operands(node).all(|it| it.ty == ty)
            }
            ICmp | FCmp => {
                let (compared, lane) = (operand(0).ty, self.lane(operand(0).ty));
                let is_bits = matches!(lane, Form::Int(_) | Form::Pointer(_));
                (if node.opcode == ICmp { is_bits } else { is_float(lane) })
                    && operand(1).ty == compared
                    && types.lanes(ty) == (Types::BOOL, lanes(compared))
            }
            Select => {
                let test = types.lanes(operand(0).ty);
                (test == (Types::BOOL, 0) || test == (Types::BOOL, lanes(ty)))
                    && operand(1).ty == ty
                    && operand(2).ty == ty
            }
            Freeze => operand(0).ty == ty,
            ExtractElement => {
                matches!(types.lanes(operand(0).ty), (lane, 1..) if lane == ty)
                    && self.is_int(operand(1))
            }
            InsertElement => {
                matches!(types.lanes(ty), (lane, 1..) if lane == operand(1).ty)
                    && operand(0).ty == ty
                    && self.is_int(operand(2))
            }
            ShuffleVector => self.is_sound_shuffle(node),
            ExtractValue | InsertValue => {
                let (path, whole) = (self.nodes.extras(node), operand(0).ty);
                let member =
                    path.iter().try_fold(whole, |ty, &index| types.member(ty, index.into()));
                let fits = match node.opcode {
                    InsertValue => whole == ty && member == Some(operand(1).ty),
                    _ => member == Some(ty),
                };
                fits && !path.is_empty()
            }
            CmpXchg | AtomicRmw => self.is_sound_update(node),
            Fence | LandingPad => true,
            opcode => opcode.is_cast() && self.is_sound_cast(opcode, operand(0).ty, ty),
        }
    }

    #[inline]
    fn is_sized_element(self, node: &Node) -> bool {
        matches!(node.detail, Detail::Element { ty, .. } if self.types[ty].is_sized)
    }

    #[inline]
    fn is_sound_cast(self, opcode: Opcode, from: TypeId, to: TypeId) -> bool {
        use Opcode::*;
        let [(source, source_lanes), (target, target_lanes)] =
            [from, to].map(|ty| self.types.lanes(ty));
        let bits = |ty| self.module.ty(ty).bits();
        let (old, new) = (&self.types[source].form, &self.types[target].form);
        let is_allowed = match (opcode, old, new) {
            (Trunc, Form::Int(old), Form::Int(new)) => old > new,
            (ZExt | SExt, Form::Int(old), Form::Int(new)) => old < new,
            (FpToUi | FpToSi, float, Form::Int(_)) | (UiToFp | SiToFp, Form::Int(_), float) => {
                is_float(float)
            }
            (FpTrunc, ..) => is_float(old) && is_float(new) && bits(source) > bits(target),
            (FpExt, ..) => is_float(old) && is_float(new) && bits(source) < bits(target),
            (PtrToInt, Form::Pointer(_), Form::Int(_))
            | (IntToPtr, Form::Int(_), Form::Pointer(_)) => true,
            (AddrSpaceCast, Form::Pointer(_), Form::Pointer(_)) => true,
            (BitCast, ..) => {
                let is_bits =
                    |it: &Form| is_float(it) || matches!(it, Form::Int(_) | Form::Pointer(_));
                return is_bits(old) && is_bits(new) && bits(from) == bits(to);
            }
            _ => false,
        };
        is_allowed && source_lanes == target_lanes
    }

    #[inline]
    fn is_sound_address(self, node: &Node) -> bool {
        let (types, mut operands) = (self.types, self.operands(node));
        let ((pointer, lanes), Detail::Element { mut ty, .. }) =
            (types.lanes(node.ty), node.detail)
        else {
            return false;
        };
        let fits = |it: &Node| [0, lanes].contains(&types.lanes(it.ty).1);
        let has_base =
            operands.next().is_some_and(|it| types.lanes(it.ty).0 == pointer && fits(it));
        for (position, index) in operands.enumerate() {
            let member = match &types[ty].form {
                _ if !matches!(self.lane(index.ty), Form::Int(_)) || !fits(index) => None,
                _ if position == 0 => Some(ty),
                &Form::Array(element, _) | &Form::Vector(element, _) => Some(element),
                _ => self.lane_as_u64(index, 0).and_then(|field| types.member(ty, field)),
            };
            let Some(member) = member else { return false };
            ty = member;
        }
        has_base && matches!(types[pointer].form, Form::Pointer(_)) && self.is_sized_element(node)
    }

    fn lane_as_u64(self, node: &'m Node, lane: usize) -> Option<u64> {
        let nodes = if node.number < self.nodes.first { &self.module.nodes } else { self.nodes };
        Value { module: self.module, node }.lane_among(nodes, lane)
    }

    fn is_sound_shuffle(self, node: &Node) -> bool {
        let [left, right, mask] = [0, 1, 2].map(|it| self.node(self.nodes.operands(node)[it]));
        let ((lane, width), (index, count)) =
            (self.types.lanes(left.ty), self.types.lanes(mask.ty));
        let is_in_range = |lane| self.lane_as_u64(mask, lane).unwrap_or(0) < 2 * u64::from(width);
        let is_mask = match (mask.kind, mask.detail) {
            (ValueKind::Zero, _) => true,
            (ValueKind::Aggregate, Detail::Splat) => is_in_range(0),
            (ValueKind::Aggregate, _) => (0..count as usize).all(is_in_range),
            _ => false,
        };
        is_mask
            && width > 0
            && count > 0
            && right.ty == left.ty
            && self.types[index].form == Form::Int(32)
            && self.types.lanes(node.ty) == (lane, count)
    }

    fn is_sound_update(self, node: &Node) -> bool {
        const SWAP: u8 = 0;
        let mut operands = self.operands(node);
        let (Some(pointer), Some(value)) = (operands.next(), operands.next()) else { return false };
        let (lane, Detail::Access(access)) = (self.lane(value.ty), node.detail) else {
            return false;
        };
        let fits = match (node.opcode, access.operation) {
            (Opcode::CmpXchg, _) => {
                (self.is_int(value) || self.is_pointer(value))
                    && self.types.member(node.ty, 0) == Some(value.ty)
            }
            _ if node.ty != value.ty => false,
            (_, SWAP) => is_float(lane) || matches!(lane, Form::Int(_) | Form::Pointer(_)),
            (_, 11..=14 | 19 | 20) => is_float(lane),
            (_, ..=18) => self.is_int(value),
            _ => true,
        };
        fits && self.is_pointer(pointer) && operands.all(|new| new.ty == value.ty)
    }

    #[inline]
    fn is_sound_call(self, node: &Node) -> bool {
        let Detail::Call { ty, .. } = node.detail else { return false };
        let Form::Function { params, .. } = &self.types[ty].form else { return false };
        let callee = self.nodes.operands(node).last().map(|&callee| self.node(callee));
        callee.is_some_and(|callee| self.is_pointer(callee))
            && self.operands(node).zip(params).all(|(argument, &param)| argument.ty == param)
    }

    #[inline]
    fn is_sound_terminator(self, node: &Node, result: TypeId) -> bool {
        let mut operands = self.operands(node);
        let is_sound = match (node.opcode, operands.next()) {
            (Opcode::Ret, value) => value.map_or(Types::VOID, |it| it.ty) == result,
            (Opcode::Br, Some(test)) => test.ty == Types::BOOL,
            (Opcode::IndirectBr, Some(address)) => self.is_pointer(address),
            (Opcode::Invoke, _) => self.is_sound_call(node),
            (Opcode::Switch, Some(value)) => {
                let mut seen = FxHashSet::default();
                self.is_int(value)
                    && operands.all(|case| {
                        let is_number = matches!(case.kind, ValueKind::Number | ValueKind::Zero);
                        let bits = self.lane_as_u64(case, 0);
                        let is_wide = self.module.ty(case.ty).bits() > 64;
                        is_number
                            && case.ty == value.ty
                            && bits.map_or(is_wide, |it| seen.insert(it))
                    })
            }
            _ => true,
        };
        is_sound && !self.nodes.extras(node).contains(&0)
    }
}

fn is_float(form: &Form) -> bool {
    matches!(form, Form::Half | Form::BFloat | Form::Float | Form::Double | Form::OtherFloat(..))
}
