//! The bytecode of the methods that were translated, as text for people.

use tc_ir::{Frame, Traced, Type};

use super::ClassPath;
use super::class::{self, Class, Constant, Inst, Member, Parsed, simple_name};
use super::intrinsics::API_PACKAGE;
use super::translate::method_name;

/// In the order of their opcodes. A letter in brackets stands for each of those letters in turn.
const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_[012345] lconst_[01] fconst_[012] \
    dconst_[01] bipush sipush ldc ldc_w ldc2_w [ilfda]load iload_[0123] lload_[0123] fload_[0123] \
    dload_[0123] aload_[0123] [ilfdabcs]aload [ilfda]store istore_[0123] lstore_[0123] fstore_[0123] \
    dstore_[0123] astore_[0123] [ilfdabcs]astore pop pop2 dup dup_x[12] dup2 dup2_x[12] swap \
    [ilfd]add [ilfd]sub [ilfd]mul [ilfd]div [ilfd]rem [ilfd]neg [il]shl [il]shr [il]ushr [il]and \
    [il]or [il]xor iinc i2[lfd] l2[ifd] f2[ild] d2[ilf] i2[bcs] lcmp fcmp[lg] dcmp[lg] ifeq ifne iflt \
    ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple if_acmpeq if_acmpne \
    goto jsr ret tableswitch lookupswitch [ilfda]return return getstatic putstatic getfield putfield \
    invokevirtual invokespecial invokestatic invokeinterface invokedynamic new newarray anewarray \
    arraylength athrow checkcast instanceof monitorenter monitorexit wide multianewarray ifnull \
    ifnonnull goto_w jsr_w";

const WIDE: u8 = 196;

fn mnemonics() -> Vec<String> {
    let spell = |word: &str| match word.split(['[', ']']).collect::<Vec<_>>()[..] {
        [start, letters, end] => letters.chars().map(|it| format!("{start}{it}{end}")).collect(),
        _ => vec![word.to_owned()],
    };
    MNEMONICS.split(' ').flat_map(spell).collect()
}

impl ClassPath {
    /// Starts a new [listing](Self::listing).
    pub fn keep_listing(&mut self) {
        self.translated = Some(Vec::new());
    }

    /// The user's methods that linking has asked for so far, and the path of each one's source
    /// below a source folder.
    pub fn listing(&self) -> (Traced, Vec<String>) {
        let (mut text, mut sources, mnemonics) = (Traced::default(), Vec::new(), mnemonics());
        for (class, method) in
            self.translated.iter().flatten().filter(|it| !it.0.name.starts_with(API_PACKAGE))
        {
            // The translator has read all of this, and refused what is malformed.
            let Ok(file) = class.source_file() else { continue };
            text.append(list(class, *method, &file, &mnemonics).unwrap_or_default());
            sources.push(
                class.name.rfind('/').map_or("", |end| &class.name[..=end]).to_owned() + &file,
            );
        }
        (text, sources)
    }
}

fn list(class: &Class, member: Member, file: &str, mnemonics: &[String]) -> Parsed<Traced> {
    let method = method_name(class, member);
    let text =
        format!("{}{}:\n", method.escape_debug(), class.descriptor_of(member).escape_debug());
    let mut listing = Traced { text, places: Vec::new() };
    let Some(code) = class.code(member)? else { return Ok(listing) };
    let insts = class::decode(code.bytes)?;
    for (number, (pc, inst)) in insts.iter().enumerate() {
        let (file, method) = (file.to_owned(), method.clone());
        let frame = Frame { file, method, line: code.line(*pc), bytecode_index: Some(*pc) };
        listing.places.push((listing.text.len(), vec![frame]));
        let opcode = code.bytes[*pc as usize + usize::from(code.bytes[*pc as usize] == WIDE)];
        let next = insts.get(number + 1).map_or(*pc, |&(next, _)| next);
        let variable = |slot, pc| code.name(slot, pc).map_or(slot.to_string(), str::to_owned);
        let operands = match *inst {
            Inst::Load(_, slot) => variable(slot, *pc),
            Inst::Store(_, slot) => variable(slot, next),
            Inst::Increment(slot, step) => format!("{}, {step}", variable(slot, *pc)),
            _ => operands(class, inst).unwrap_or_default(),
        };
        let line = format!("{pc:5}  {:15} {}", mnemonics[opcode as usize], operands.escape_debug());
        listing.text.extend([line.trim_end(), "\n"]);
    }
    listing.text.push('\n');
    Ok(listing)
}

fn operands(class: &Class, inst: &Inst) -> Parsed<String> {
    use Inst::*;
    Ok(match *inst {
        Const(Type::I32, bits) => number(Type::I32, bits),
        PoolConst(index) => match class.pool.constant(index)? {
            Constant::Number(ty, bits) => number(ty, bits),
            Constant::String(text) => text.to_owned(),
            Constant::Reference | Constant::Dynamic(_) => format!("#{index}"),
        },
        GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | Invoke(_, index) => {
            let member = class.pool.member(index)?;
            format!("{}.{}", simple_name(member.class), member.name)
        }
        InvokeDynamic(index) => class.call_site(index)?.name.to_owned(),
        New(index)
        | NewObjectArray(index)
        | CheckCast(index)
        | InstanceOf(index)
        | NewNestedArray { class: index, .. } => simple_name(class.pool.class(index)?).to_owned(),
        NewArray(element) => element.name().to_owned(),
        _ => Vec::from_iter(inst.targets().iter().map(u32::to_string)).join(", "),
    })
}

fn number(ty: Type, bits: u64) -> String {
    match ty {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        _ => ty.scalar.signed(bits).to_string(),
    }
}
