//! Every x86-64 instruction that tc emits, apart from jumps, padding and a few fixed sequences
//! in `assembler` and `link`.
//!
//! A row gives the name, the mnemonic, the operands' fields and banks, the sizes that exist, the
//! encoding as in Intel's manual, the size of a memory operand, the flags, and the IR operations
//! that select it. A test decodes every row with an independent disassembler.

use tc_ir::Op;

use super::row::{Family, Field, Flags, Kind, Map, Prefix, Row, Span, Width};

const G: Kind = Kind::General;
const B: Kind = Kind::Byte;
const V: Kind = Kind::Vector;
const K: Kind = Kind::Mask;

const D: u8 = 4;
const Q: u8 = 8;
const X: u8 = 16;
const Y: u8 = 32;
const Z: u8 = 64;
const DQ: u8 = D + Q;
const XY: u8 = X + Y;
const YZ: u8 = Y + Z;
const XYZ: u8 = X + Y + Z;

const NONE: Span = Span::None;
const FULL: Span = Span::Full;
const HALF: Span = Span::Half;
const QUARTER: Span = Span::Quarter;
const M1: Span = Span::Bytes(1);
const M2: Span = Span::Bytes(2);
const M4: Span = Span::Bytes(4);
const M8: Span = Span::Bytes(8);
const M16: Span = Span::Bytes(16);
const M32: Span = Span::Bytes(32);

macro_rules! operands {
    (Bare $kinds:tt) => { &[] };
    (O $kinds:tt) => { operands!(@ (Rm) $kinds) };
    (M $kinds:tt) => { operands!(@ (Rm) $kinds) };
    (Rm $kinds:tt) => { operands!(@ (Reg Rm) $kinds) };
    (Mr $kinds:tt) => { operands!(@ (Rm Reg) $kinds) };
    (Vm $kinds:tt) => { operands!(@ (Vvvv Rm) $kinds) };
    (Rvm $kinds:tt) => { operands!(@ (Reg Vvvv Rm) $kinds) };
    (Rmv $kinds:tt) => { operands!(@ (Reg Rm Vvvv) $kinds) };
    (Mvr $kinds:tt) => { operands!(@ (Rm Vvvv Reg) $kinds) };
    (Rvmi $kinds:tt) => { operands!(@ (Reg Vvvv Rm Is4) $kinds) };
    (@ ($($field:ident)+) ($($kind:ident)+)) => { &[$((Field::$field, $kind)),+] };
}

macro_rules! form_flags {
    (Bare $kinds:tt) => { Flags::BARE };
    (O $kinds:tt) => { Flags::BARE };
    ($form:ident $kinds:tt) => { Flags::of_operands(operands!($form $kinds)) };
}

macro_rules! instructions {
    ($($name:ident $mnemonic:literal $form:ident $kinds:tt $sizes:ident
        [$prefix:ident $map:ident $opcode:literal $(/ $digit:literal)? $width:ident] $span:ident
        $($flag:ident)+ $(=> $($op:ident $family:ident $(if $feature:literal)?),+)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode { $($name),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];
        }

        pub static ROWS: [Row; Opcode::ALL.len()] = [$(Row {
            #[cfg(test)]
            mnemonic: $mnemonic,
            sizes: $sizes,
            operands: operands!($form $kinds),
            prefix: Prefix::$prefix,
            map: Map::$map,
            opcode: $opcode,
            digit: 0 $(+ $digit)?,
            width: Width::$width,
            span: $span,
            flags: form_flags!($form $kinds)$(.union(Flags::$flag))+,
            selects: &[$($($(#[cfg(feature = $feature)])? (Op::$op, Family::$family)),+)?],
        }),*];
    };
}

impl Opcode {
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}

instructions! {
    // General registers.
    Mov          "mov"          Rm(G G)     DQ  [Np M00 0x8B WS]     FULL    LEGACY;
    MovImm32     "mov"          O(G)        D   [Np M00 0xB8 W0]     NONE    LEGACY IMM32;
    MovImm64     "mov"          O(G)        Q   [Np M00 0xB8 W1]     NONE    LEGACY IMM64;
    MovImm       "mov"          M(G)        DQ  [Np M00 0xC7 WS]     FULL    LEGACY IMM32;
    MovImm8      "mov"          M(B)        D   [Np M00 0xC6 W0]     M1      LEGACY IMM8;
    Store        "mov"          Mr(G G)     DQ  [Np M00 0x89 WS]     FULL    LEGACY;
    Store8       "mov"          Mr(B B)     D   [Np M00 0x88 W0]     M1      LEGACY;
    Store16      "mov"          Mr(G G)     D   [P66 M00 0x89 W0]    M2      LEGACY;
    Movzx8       "movzx"        Rm(G B)     D   [Np M0F 0xB6 W0]     M1      LEGACY;
    Movzx16      "movzx"        Rm(G G)     D   [Np M0F 0xB7 W0]     M2      LEGACY;
    Movsx8       "movsx"        Rm(G B)     DQ  [Np M0F 0xBE WS]     M1      LEGACY;
    Movsx16      "movsx"        Rm(G G)     DQ  [Np M0F 0xBF WS]     M2      LEGACY;
    Movsxd       "movsxd"       Rm(G G)     Q   [Np M00 0x63 W1]     M4      LEGACY;
    Lea          "lea"          Rm(G G)     DQ  [Np M00 0x8D WS]     FULL    LEGACY MEMORY;
    Add          "add"          Rvm(G G G)  DQ  [Np M00 0x03 WS]     FULL    LEGACY COMMUTES => Iadd Int, MyAdd Int if "example-intrinsics";
    AddImm       "add"          Vm(G G)     DQ  [Np M00 0x81/0 WS]   NONE    LEGACY IMM32 SHORT => Iadd Int;
    Or           "or"           Rvm(G G G)  DQ  [Np M00 0x0B WS]     FULL    LEGACY COMMUTES => Or Int;
    OrImm        "or"           Vm(G G)     DQ  [Np M00 0x81/1 WS]   NONE    LEGACY IMM32 SHORT => Or Int;
    And          "and"          Rvm(G G G)  DQ  [Np M00 0x23 WS]     FULL    LEGACY COMMUTES => And Int;
    AndImm       "and"          Vm(G G)     DQ  [Np M00 0x81/4 WS]   NONE    LEGACY IMM32 SHORT => And Int;
    Sub          "sub"          Rvm(G G G)  DQ  [Np M00 0x2B WS]     FULL    LEGACY => Isub Int;
    SubImm       "sub"          Vm(G G)     DQ  [Np M00 0x81/5 WS]   NONE    LEGACY IMM32 SHORT => Isub Int;
    Xor          "xor"          Rvm(G G G)  DQ  [Np M00 0x33 WS]     FULL    LEGACY COMMUTES => Xor Int;
    XorImm       "xor"          Vm(G G)     DQ  [Np M00 0x81/6 WS]   NONE    LEGACY IMM32 SHORT => Xor Int;
    Andn         "andn"         Rvm(G G G)  DQ  [Np M38 0xF2 WS]     FULL    VEX;
    Imul         "imul"         Rvm(G G G)  DQ  [Np M0F 0xAF WS]     FULL    LEGACY COMMUTES => Imul Int;
    ImulImm      "imul"         Rm(G G)     DQ  [Np M00 0x69 WS]     FULL    LEGACY IMM32 SHORT => Imul Int;
    Neg          "neg"          Vm(G G)     DQ  [Np M00 0xF7/3 WS]   NONE    LEGACY;
    Cdq          "cdq"          Bare()      D   [Np M00 0x99 W0]     NONE    LEGACY;
    Cqo          "cqo"          Bare()      Q   [Np M00 0x99 W1]     NONE    LEGACY;
    Div          "div"          M(G)        DQ  [Np M00 0xF7/6 WS]   FULL    LEGACY;
    Idiv         "idiv"         M(G)        DQ  [Np M00 0xF7/7 WS]   FULL    LEGACY;
    ShlImm       "shl"          Vm(G G)     DQ  [Np M00 0xC1/4 WS]   NONE    LEGACY IMM8 => Shl Int;
    ShlCl        "shl"          M(G)        DQ  [Np M00 0xD3/4 WS]   FULL    LEGACY;
    Shlx         "shlx"         Rmv(G G G)  DQ  [P66 M38 0xF7 WS]    FULL    VEX => Shl Int;
    ShrImm       "shr"          Vm(G G)     DQ  [Np M00 0xC1/5 WS]   NONE    LEGACY IMM8 => Ushr Int;
    ShrCl        "shr"          M(G)        DQ  [Np M00 0xD3/5 WS]   FULL    LEGACY;
    Shrx         "shrx"         Rmv(G G G)  DQ  [F2 M38 0xF7 WS]     FULL    VEX => Ushr Int;
    SarImm       "sar"          Vm(G G)     DQ  [Np M00 0xC1/7 WS]   NONE    LEGACY IMM8 => Sshr Int;
    SarCl        "sar"          M(G)        DQ  [Np M00 0xD3/7 WS]   FULL    LEGACY;
    Sarx         "sarx"         Rmv(G G G)  DQ  [F3 M38 0xF7 WS]     FULL    VEX => Sshr Int;
    RolImm       "rol"          Vm(G G)     DQ  [Np M00 0xC1/0 WS]   NONE    LEGACY IMM8 => Rotl Int;
    RolCl        "rol"          M(G)        DQ  [Np M00 0xD3/0 WS]   FULL    LEGACY;
    Popcnt       "popcnt"       Rm(G G)     DQ  [F3 M0F 0xB8 WS]     FULL    LEGACY V3 => Popcount Int;
    Tzcnt        "tzcnt"        Rm(G G)     DQ  [F3 M0F 0xBC WS]     FULL    LEGACY V3 => Ctz Int;
    Lzcnt        "lzcnt"        Rm(G G)     DQ  [F3 M0F 0xBD WS]     FULL    LEGACY V3 => Clz Int;
    Cmp          "cmp"          Rm(G G)     DQ  [Np M00 0x3B WS]     FULL    LEGACY;
    CmpImm       "cmp"          M(G)        DQ  [Np M00 0x81/7 WS]   FULL    LEGACY IMM32 SHORT;
    Test8        "test"         Mr(B B)     D   [Np M00 0x84 W0]     M1      LEGACY;
    Set          "set"          M(B)        D   [Np M0F 0x90 W0]     M1      LEGACY CONDITION;
    Cmov         "cmov"         Rvm(G G G)  DQ  [Np M0F 0x40 WS]     FULL    LEGACY CONDITION;
    Push         "push"         O(G)        Q   [Np M00 0x50 W0]     NONE    LEGACY;
    Pop          "pop"          O(G)        Q   [Np M00 0x58 W0]     NONE    LEGACY;
    Prefetch     "prefetcht1"   M(G)        D   [Np M0F 0x18/2 W0]   M1      LEGACY MEMORY;
    Call         "call"         M(G)        Q   [Np M00 0xFF/2 W0]   FULL    LEGACY;
    Cpuid        "cpuid"        Bare()      D   [Np M0F 0xA2 W0]     NONE    LEGACY;
    Ret          "ret"          Bare()      Q   [Np M00 0xC3 W0]     NONE    LEGACY;

    // Moves of floats and vectors.
    Movaps       "movaps"       Rm(V V)     XYZ [Np M0F 0x28 W0]     FULL    SSE;
    Movups       "movups"       Rm(V V)     XYZ [Np M0F 0x10 W0]     FULL    SSE MASK;
    MovupsTo     "movups"       Mr(V V)     XYZ [Np M0F 0x11 W0]     FULL    SSE MASK MEMORY;
    Movupd       "movupd"       Rm(V V)     XYZ [P66 M0F 0x10 WE]    FULL    SSE MASK;
    MovupdTo     "movupd"       Mr(V V)     XYZ [P66 M0F 0x11 WE]    FULL    SSE MASK MEMORY;
    Movss        "movss"        Rm(V V)     X   [F3 M0F 0x10 W0]     M4      SSE MEMORY;
    MovssTo      "movss"        Mr(V V)     X   [F3 M0F 0x11 W0]     M4      SSE MEMORY;
    Movsd        "movsd"        Rm(V V)     X   [F2 M0F 0x10 WE]     M8      SSE MEMORY;
    MovsdTo      "movsd"        Mr(V V)     X   [F2 M0F 0x11 WE]     M8      SSE MEMORY;
    Movd         "movd"         Rm(V G)     X   [P66 M0F 0x6E W0]    M4      SSE;
    MovdTo       "movd"         Mr(G V)     X   [P66 M0F 0x7E W0]    M4      SSE;
    Movq         "movq"         Rm(V G)     X   [P66 M0F 0x6E W1]    M8      SSE;
    MovqTo       "movq"         Mr(G V)     X   [P66 M0F 0x7E W1]    M8      SSE;
    Maskmov      "maskmovps"    Rvm(V V V)  XY  [P66 M38 0x2C W0]    FULL    VEX MEMORY;
    MaskmovTo    "maskmovps"    Mvr(V V V)  XY  [P66 M38 0x2E W0]    FULL    VEX MEMORY;
    Gatherdd     "pgatherdd"    Rmv(V V V)  XY  [P66 M38 0x90 W0]    M4      VEX MEMORY VSIB;
    GatherddK    "pgatherdd"    Rm(V V)     XYZ [P66 M38 0x90 W0]    M4      EVEX MEMORY VSIB MASK;
    Scatterdd    "pscatterdd"   Mr(V V)     XYZ [P66 M38 0xA0 W0]    M4      EVEX MEMORY VSIB MASK;
    Gatherdq     "pgatherdq"    Rmv(V V V)  XY  [P66 M38 0x90 W1]    M8      VEX MEMORY VSIB;
    GatherdqK    "pgatherdq"    Rm(V V)     XYZ [P66 M38 0x90 W1]    M8      EVEX MEMORY VSIB MASK;
    Scatterdq    "pscatterdq"   Mr(V V)     XYZ [P66 M38 0xA0 W1]    M8      EVEX MEMORY VSIB MASK;
    Gatherqd     "pgatherqd"    Rmv(V V V)  XY  [P66 M38 0x91 W0]    M4      VEX MEMORY VSIB;
    GatherqdK    "pgatherqd"    Rm(V V)     XYZ [P66 M38 0x91 W0]    M4      EVEX MEMORY VSIB MASK;
    Scatterqd    "pscatterqd"   Mr(V V)     XYZ [P66 M38 0xA1 W0]    M4      EVEX MEMORY VSIB MASK;
    Gatherqq     "pgatherqq"    Rmv(V V V)  XY  [P66 M38 0x91 W1]    M8      VEX MEMORY VSIB;
    GatherqqK    "pgatherqq"    Rm(V V)     XYZ [P66 M38 0x91 W1]    M8      EVEX MEMORY VSIB MASK;
    Scatterqq    "pscatterqq"   Mr(V V)     XYZ [P66 M38 0xA1 W1]    M8      EVEX MEMORY VSIB MASK;
    Vzeroupper   "zeroupper"    Bare()      X   [Np M0F 0x77 W0]     NONE    VEX;

    // Moves between lanes.
    Broadcastss  "broadcastss"  Rm(V V)     XYZ [P66 M38 0x18 W0]    M4      AVX;
    Broadcastsd  "broadcastsd"  Rm(V V)     YZ  [P66 M38 0x19 WE]    M8      AVX;
    Pbroadcastd  "pbroadcastd"  Rm(V G)     XYZ [P66 M38 0x7C W0]    NONE    EVEX;
    Pbroadcastq  "pbroadcastq"  Rm(V G)     YZ  [P66 M38 0x7C W1]    NONE    EVEX;
    Extract128   "extractf128"  Mr(V V)     YZ  [P66 M3A 0x19 W0]    M16     AVX IMM8;
    Extract256   "extractf64x4" Mr(V V)     Z   [P66 M3A 0x1B W1]    M32     EVEX IMM8;
    Insert128    "insertf128"   Rvm(V V V)  YZ  [P66 M3A 0x18 W0]    M16     AVX IMM8;
    Insert256    "insertf64x4"  Rvm(V V V)  Z   [P66 M3A 0x1A W1]    M32     EVEX IMM8;
    Pextrd       "pextrd"       Mr(G V)     X   [P66 M3A 0x16 W0]    M4      AVX IMM8;
    Pextrq       "pextrq"       Mr(G V)     X   [P66 M3A 0x16 W1]    M8      AVX IMM8;
    Pinsrd       "pinsrd"       Rvm(V V G)  X   [P66 M3A 0x22 W0]    M4      AVX IMM8;
    Insertps     "insertps"     Rvm(V V V)  X   [P66 M3A 0x21 W0]    M4      AVX IMM8;
    Pshufd       "pshufd"       Rm(V V)     X   [P66 M0F 0x70 W0]    FULL    SSE IMM8;
    Shufps       "shufps"       Rvm(V V V)  XYZ [Np M0F 0xC6 W0]     FULL    SSE IMM8;
    Permilps     "permilps"     Rvm(V V V)  X   [P66 M38 0x0C W0]    FULL    AVX MASK;
    Permps       "permps"       Rvm(V V V)  YZ  [P66 M38 0x16 W0]    FULL    AVX MASK;
    Blendps      "blendps"      Rvm(V V V)  XY  [P66 M3A 0x0C W0]    FULL    VEX IMM8;
    Packusdw     "packusdw"     Rvm(V V V)  X   [P66 M38 0x2B W0]    FULL    AVX;
    Packuswb     "packuswb"     Rvm(V V V)  X   [P66 M0F 0x67 W0]    FULL    AVX;
    Blendvps     "blendvps"     Rvmi(V V V V) XY  [P66 M3A 0x4A W0]    FULL    VEX;
    Blendmps     "blendmps"     Rvm(V V V)  XYZ [P66 M38 0x65 W0]    FULL    EVEX LANES;
    Blendmpd     "blendmpd"     Rvm(V V V)  XYZ [P66 M38 0x65 W1]    FULL    EVEX LANES;

    // Float arithmetic.
    Addss        "addss"        Rvm(V V V)  X   [F3 M0F 0x58 W0]     M4      SSE COMMUTES => Fadd F32;
    Addsd        "addsd"        Rvm(V V V)  X   [F2 M0F 0x58 WE]     M8      SSE COMMUTES => Fadd F64;
    Addps        "addps"        Rvm(V V V)  XYZ [Np M0F 0x58 W0]     FULL    AVX LANES COMMUTES => Fadd F32x;
    Addpd        "addpd"        Rvm(V V V)  XYZ [P66 M0F 0x58 WE]    FULL    AVX LANES COMMUTES => Fadd F64x;
    Mulss        "mulss"        Rvm(V V V)  X   [F3 M0F 0x59 W0]     M4      SSE COMMUTES => Fmul F32;
    Mulsd        "mulsd"        Rvm(V V V)  X   [F2 M0F 0x59 WE]     M8      SSE COMMUTES => Fmul F64;
    Mulps        "mulps"        Rvm(V V V)  XYZ [Np M0F 0x59 W0]     FULL    AVX LANES COMMUTES => Fmul F32x;
    Mulpd        "mulpd"        Rvm(V V V)  XYZ [P66 M0F 0x59 WE]    FULL    AVX LANES COMMUTES => Fmul F64x;
    Subss        "subss"        Rvm(V V V)  X   [F3 M0F 0x5C W0]     M4      SSE => Fsub F32;
    Subsd        "subsd"        Rvm(V V V)  X   [F2 M0F 0x5C WE]     M8      SSE => Fsub F64;
    Subps        "subps"        Rvm(V V V)  XYZ [Np M0F 0x5C W0]     FULL    AVX LANES => Fsub F32x;
    Subpd        "subpd"        Rvm(V V V)  XYZ [P66 M0F 0x5C WE]    FULL    AVX LANES => Fsub F64x;
    Divss        "divss"        Rvm(V V V)  X   [F3 M0F 0x5E W0]     M4      SSE => Fdiv F32;
    Divsd        "divsd"        Rvm(V V V)  X   [F2 M0F 0x5E WE]     M8      SSE => Fdiv F64;
    Divps        "divps"        Rvm(V V V)  XYZ [Np M0F 0x5E W0]     FULL    AVX LANES => Fdiv F32x;
    Divpd        "divpd"        Rvm(V V V)  XYZ [P66 M0F 0x5E WE]    FULL    AVX LANES => Fdiv F64x;
    Minss        "minss"        Rvm(V V V)  X   [F3 M0F 0x5D W0]     M4      SSE;
    Minsd        "minsd"        Rvm(V V V)  X   [F2 M0F 0x5D WE]     M8      SSE;
    Minps        "minps"        Rvm(V V V)  XYZ [Np M0F 0x5D W0]     FULL    AVX LANES;
    Minpd        "minpd"        Rvm(V V V)  XYZ [P66 M0F 0x5D WE]    FULL    AVX LANES;
    Maxss        "maxss"        Rvm(V V V)  X   [F3 M0F 0x5F W0]     M4      SSE;
    Maxsd        "maxsd"        Rvm(V V V)  X   [F2 M0F 0x5F WE]     M8      SSE;
    Maxps        "maxps"        Rvm(V V V)  XYZ [Np M0F 0x5F W0]     FULL    AVX LANES;
    Maxpd        "maxpd"        Rvm(V V V)  XYZ [P66 M0F 0x5F WE]    FULL    AVX LANES;
    Sqrtss       "sqrtss"       Rvm(V V V)  X   [F3 M0F 0x51 W0]     M4      SSE => Sqrt F32;
    Sqrtsd       "sqrtsd"       Rvm(V V V)  X   [F2 M0F 0x51 WE]     M8      SSE => Sqrt F64;
    Sqrtps       "sqrtps"       Rm(V V)     XYZ [Np M0F 0x51 W0]     FULL    AVX LANES => Sqrt F32x;
    Sqrtpd       "sqrtpd"       Rm(V V)     XYZ [P66 M0F 0x51 WE]    FULL    AVX LANES => Sqrt F64x;
    Roundss      "roundss"      Rvm(V V V)  X   [P66 M3A 0x0A W0]    M4      AVX IMM8;
    Roundsd      "roundsd"      Rvm(V V V)  X   [P66 M3A 0x0B WE]    M8      AVX IMM8;
    Roundps      "roundps"      Rm(V V)     XYZ [P66 M3A 0x08 W0]    FULL    AVX LANES IMM8;
    Roundpd      "roundpd"      Rm(V V)     XYZ [P66 M3A 0x09 WE]    FULL    AVX LANES IMM8;
    Fmadd132ss   "fmadd132ss"   Rvm(V V V)  X   [P66 M38 0x99 W0]    M4      AVX FMA => Fma F32;
    Fmadd213ss   "fmadd213ss"   Rvm(V V V)  X   [P66 M38 0xA9 W0]    M4      AVX;
    Fmadd231ss   "fmadd231ss"   Rvm(V V V)  X   [P66 M38 0xB9 W0]    M4      AVX;
    Fmadd132sd   "fmadd132sd"   Rvm(V V V)  X   [P66 M38 0x99 W1]    M8      AVX FMA => Fma F64;
    Fmadd213sd   "fmadd213sd"   Rvm(V V V)  X   [P66 M38 0xA9 W1]    M8      AVX;
    Fmadd231sd   "fmadd231sd"   Rvm(V V V)  X   [P66 M38 0xB9 W1]    M8      AVX;
    Fmadd132ps   "fmadd132ps"   Rvm(V V V)  XYZ [P66 M38 0x98 W0]    FULL    AVX LANES FMA => Fma F32x;
    Fmadd213ps   "fmadd213ps"   Rvm(V V V)  XYZ [P66 M38 0xA8 W0]    FULL    AVX LANES;
    Fmadd231ps   "fmadd231ps"   Rvm(V V V)  XYZ [P66 M38 0xB8 W0]    FULL    AVX LANES;
    Fmadd132pd   "fmadd132pd"   Rvm(V V V)  XYZ [P66 M38 0x98 W1]    FULL    AVX LANES FMA => Fma F64x;
    Fmadd213pd   "fmadd213pd"   Rvm(V V V)  XYZ [P66 M38 0xA8 W1]    FULL    AVX LANES;
    Fmadd231pd   "fmadd231pd"   Rvm(V V V)  XYZ [P66 M38 0xB8 W1]    FULL    AVX LANES;
    Fmsub132ss   "fmsub132ss"   Rvm(V V V)  X   [P66 M38 0x9B W0]    M4      AVX FMA;
    Fmsub213ss   "fmsub213ss"   Rvm(V V V)  X   [P66 M38 0xAB W0]    M4      AVX;
    Fmsub231ss   "fmsub231ss"   Rvm(V V V)  X   [P66 M38 0xBB W0]    M4      AVX;
    Fmsub132sd   "fmsub132sd"   Rvm(V V V)  X   [P66 M38 0x9B W1]    M8      AVX FMA;
    Fmsub213sd   "fmsub213sd"   Rvm(V V V)  X   [P66 M38 0xAB W1]    M8      AVX;
    Fmsub231sd   "fmsub231sd"   Rvm(V V V)  X   [P66 M38 0xBB W1]    M8      AVX;
    Fmsub132ps   "fmsub132ps"   Rvm(V V V)  XYZ [P66 M38 0x9A W0]    FULL    AVX LANES FMA;
    Fmsub213ps   "fmsub213ps"   Rvm(V V V)  XYZ [P66 M38 0xAA W0]    FULL    AVX LANES;
    Fmsub231ps   "fmsub231ps"   Rvm(V V V)  XYZ [P66 M38 0xBA W0]    FULL    AVX LANES;
    Fmsub132pd   "fmsub132pd"   Rvm(V V V)  XYZ [P66 M38 0x9A W1]    FULL    AVX LANES FMA;
    Fmsub213pd   "fmsub213pd"   Rvm(V V V)  XYZ [P66 M38 0xAA W1]    FULL    AVX LANES;
    Fmsub231pd   "fmsub231pd"   Rvm(V V V)  XYZ [P66 M38 0xBA W1]    FULL    AVX LANES;
    Fnmadd132ss  "fnmadd132ss"  Rvm(V V V)  X   [P66 M38 0x9D W0]    M4      AVX FMA;
    Fnmadd213ss  "fnmadd213ss"  Rvm(V V V)  X   [P66 M38 0xAD W0]    M4      AVX;
    Fnmadd231ss  "fnmadd231ss"  Rvm(V V V)  X   [P66 M38 0xBD W0]    M4      AVX;
    Fnmadd132sd  "fnmadd132sd"  Rvm(V V V)  X   [P66 M38 0x9D W1]    M8      AVX FMA;
    Fnmadd213sd  "fnmadd213sd"  Rvm(V V V)  X   [P66 M38 0xAD W1]    M8      AVX;
    Fnmadd231sd  "fnmadd231sd"  Rvm(V V V)  X   [P66 M38 0xBD W1]    M8      AVX;
    Fnmadd132ps  "fnmadd132ps"  Rvm(V V V)  XYZ [P66 M38 0x9C W0]    FULL    AVX LANES FMA;
    Fnmadd213ps  "fnmadd213ps"  Rvm(V V V)  XYZ [P66 M38 0xAC W0]    FULL    AVX LANES;
    Fnmadd231ps  "fnmadd231ps"  Rvm(V V V)  XYZ [P66 M38 0xBC W0]    FULL    AVX LANES;
    Fnmadd132pd  "fnmadd132pd"  Rvm(V V V)  XYZ [P66 M38 0x9C W1]    FULL    AVX LANES FMA;
    Fnmadd213pd  "fnmadd213pd"  Rvm(V V V)  XYZ [P66 M38 0xAC W1]    FULL    AVX LANES;
    Fnmadd231pd  "fnmadd231pd"  Rvm(V V V)  XYZ [P66 M38 0xBC W1]    FULL    AVX LANES;
    Fnmsub132ss  "fnmsub132ss"  Rvm(V V V)  X   [P66 M38 0x9F W0]    M4      AVX FMA;
    Fnmsub213ss  "fnmsub213ss"  Rvm(V V V)  X   [P66 M38 0xAF W0]    M4      AVX;
    Fnmsub231ss  "fnmsub231ss"  Rvm(V V V)  X   [P66 M38 0xBF W0]    M4      AVX;
    Fnmsub132sd  "fnmsub132sd"  Rvm(V V V)  X   [P66 M38 0x9F W1]    M8      AVX FMA;
    Fnmsub213sd  "fnmsub213sd"  Rvm(V V V)  X   [P66 M38 0xAF W1]    M8      AVX;
    Fnmsub231sd  "fnmsub231sd"  Rvm(V V V)  X   [P66 M38 0xBF W1]    M8      AVX;
    Fnmsub132ps  "fnmsub132ps"  Rvm(V V V)  XYZ [P66 M38 0x9E W0]    FULL    AVX LANES FMA;
    Fnmsub213ps  "fnmsub213ps"  Rvm(V V V)  XYZ [P66 M38 0xAE W0]    FULL    AVX LANES;
    Fnmsub231ps  "fnmsub231ps"  Rvm(V V V)  XYZ [P66 M38 0xBE W0]    FULL    AVX LANES;
    Fnmsub132pd  "fnmsub132pd"  Rvm(V V V)  XYZ [P66 M38 0x9E W1]    FULL    AVX LANES FMA;
    Fnmsub213pd  "fnmsub213pd"  Rvm(V V V)  XYZ [P66 M38 0xAE W1]    FULL    AVX LANES;
    Fnmsub231pd  "fnmsub231pd"  Rvm(V V V)  XYZ [P66 M38 0xBE W1]    FULL    AVX LANES;

    // Comparisons of floats and vectors.
    Ucomiss      "ucomiss"      Rm(V V)     X   [Np M0F 0x2E W0]     M4      SSE;
    Ucomisd      "ucomisd"      Rm(V V)     X   [P66 M0F 0x2E WE]    M8      SSE;
    Cmpss        "cmpss"        Rvm(V V V)  X   [F3 M0F 0xC2 W0]     M4      LEGACY VEX IMM8;
    CmpssK       "cmpss"        Rvm(K V V)  X   [F3 M0F 0xC2 W0]     M4      EVEX IMM8;
    Cmpsd        "cmpsd"        Rvm(V V V)  X   [F2 M0F 0xC2 W0]     M8      LEGACY VEX IMM8;
    CmpsdK       "cmpsd"        Rvm(K V V)  X   [F2 M0F 0xC2 WE]     M8      EVEX IMM8;
    Cmpps        "cmpps"        Rvm(V V V)  XY  [Np M0F 0xC2 W0]     FULL    VEX IMM8;
    CmppsK       "cmpps"        Rvm(K V V)  XYZ [Np M0F 0xC2 W0]     FULL    EVEX IMM8 LANES;
    Cmppd        "cmppd"        Rvm(V V V)  XY  [P66 M0F 0xC2 W0]    FULL    VEX IMM8;
    CmppdK       "cmppd"        Rvm(K V V)  XYZ [P66 M0F 0xC2 WE]    FULL    EVEX IMM8 LANES;
    Pcmpd        "pcmpd"        Rvm(K V V)  XYZ [P66 M3A 0x1F W0]    FULL    EVEX IMM8 LANES;
    Pcmpq        "pcmpq"        Rvm(K V V)  XYZ [P66 M3A 0x1F W1]    FULL    EVEX IMM8 LANES;
    Pcmpud       "pcmpud"       Rvm(K V V)  XYZ [P66 M3A 0x1E W0]    FULL    EVEX IMM8 LANES;
    Pcmpuq       "pcmpuq"       Rvm(K V V)  XYZ [P66 M3A 0x1E W1]    FULL    EVEX IMM8 LANES;
    Pcmpeqd      "pcmpeqd"      Rvm(V V V)  XY  [P66 M0F 0x76 W0]    FULL    VEX COMMUTES;
    Pcmpeqq      "pcmpeqq"      Rvm(V V V)  XY  [P66 M38 0x29 W0]    FULL    VEX COMMUTES;
    Pcmpgtd      "pcmpgtd"      Rvm(V V V)  XY  [P66 M0F 0x66 W0]    FULL    VEX;
    Pcmpgtq      "pcmpgtq"      Rvm(V V V)  XY  [P66 M38 0x37 W0]    FULL    VEX;
    Testps       "testps"       Rm(V V)     XY  [P66 M38 0x0E W0]    FULL    VEX;
    Movmskps     "movmskps"     Rm(G V)     XY  [Np M0F 0x50 W0]     NONE    VEX;
    Movmskpd     "movmskpd"     Rm(G V)     XY  [P66 M0F 0x50 W0]    NONE    VEX;

    // Integer vectors.
    Pandd        "pandd"        Rvm(V V V)  XYZ [P66 M0F 0xDB W0]    FULL    SSE LANES COMMUTES => And I32x;
    Pandq        "pandq"        Rvm(V V V)  XYZ [P66 M0F 0xDB WE]    FULL    SSE LANES COMMUTES => And I64x;
    Pandnd       "pandnd"       Rvm(V V V)  XYZ [P66 M0F 0xDF W0]    FULL    SSE LANES;
    Pandnq       "pandnq"       Rvm(V V V)  XYZ [P66 M0F 0xDF WE]    FULL    SSE LANES;
    Pord         "pord"         Rvm(V V V)  XYZ [P66 M0F 0xEB W0]    FULL    SSE LANES COMMUTES => Or I32x;
    Porq         "porq"         Rvm(V V V)  XYZ [P66 M0F 0xEB WE]    FULL    SSE LANES COMMUTES => Or I64x;
    Pxord        "pxord"        Rvm(V V V)  XYZ [P66 M0F 0xEF W0]    FULL    SSE LANES COMMUTES => Xor I32x;
    Pxorq        "pxorq"        Rvm(V V V)  XYZ [P66 M0F 0xEF WE]    FULL    SSE LANES COMMUTES => Xor I64x;
    Paddd        "paddd"        Rvm(V V V)  XYZ [P66 M0F 0xFE W0]    FULL    AVX LANES COMMUTES => Iadd I32x;
    Paddq        "paddq"        Rvm(V V V)  XYZ [P66 M0F 0xD4 WE]    FULL    AVX LANES COMMUTES => Iadd I64x;
    Psubd        "psubd"        Rvm(V V V)  XYZ [P66 M0F 0xFA W0]    FULL    AVX LANES => Isub I32x;
    Psubq        "psubq"        Rvm(V V V)  XYZ [P66 M0F 0xFB WE]    FULL    AVX LANES => Isub I64x;
    Pmulld       "pmulld"       Rvm(V V V)  XYZ [P66 M38 0x40 W0]    FULL    AVX LANES COMMUTES => Imul I32x;
    Pmullq       "pmullq"       Rvm(V V V)  XYZ [P66 M38 0x40 W1]    FULL    EVEX LANES COMMUTES => Imul I64x;
    Pmuludq      "pmuludq"      Rvm(V V V)  XYZ [P66 M0F 0xF4 WE]    FULL    AVX LANES COMMUTES;
    Pminsd       "pminsd"       Rvm(V V V)  XYZ [P66 M38 0x39 W0]    FULL    AVX LANES COMMUTES => Smin I32x;
    Pminsq       "pminsq"       Rvm(V V V)  XYZ [P66 M38 0x39 W1]    FULL    EVEX LANES COMMUTES => Smin I64x;
    Pmaxsd       "pmaxsd"       Rvm(V V V)  XYZ [P66 M38 0x3D W0]    FULL    AVX LANES COMMUTES => Smax I32x;
    Pmaxsq       "pmaxsq"       Rvm(V V V)  XYZ [P66 M38 0x3D W1]    FULL    EVEX LANES COMMUTES => Smax I64x;
    Psllvd       "psllvd"       Rvm(V V V)  XYZ [P66 M38 0x47 W0]    FULL    AVX LANES => Shl I32x;
    Psllvq       "psllvq"       Rvm(V V V)  XYZ [P66 M38 0x47 W1]    FULL    AVX LANES => Shl I64x;
    Psrlvd       "psrlvd"       Rvm(V V V)  XYZ [P66 M38 0x45 W0]    FULL    AVX LANES => Ushr I32x;
    Psrlvq       "psrlvq"       Rvm(V V V)  XYZ [P66 M38 0x45 W1]    FULL    AVX LANES => Ushr I64x;
    Psravd       "psravd"       Rvm(V V V)  XYZ [P66 M38 0x46 W0]    FULL    AVX LANES => Sshr I32x;
    Psravq       "psravq"       Rvm(V V V)  XYZ [P66 M38 0x46 W1]    FULL    EVEX LANES => Sshr I64x;
    Pslld        "pslld"        Vm(V V)     XYZ [P66 M0F 0x72/6 W0]  NONE    AVX IMM8 => Shl I32x;
    Psllq        "psllq"        Vm(V V)     XYZ [P66 M0F 0x73/6 WE]  NONE    AVX IMM8 => Shl I64x;
    Psrld        "psrld"        Vm(V V)     XYZ [P66 M0F 0x72/2 W0]  NONE    AVX IMM8 => Ushr I32x;
    Psrlq        "psrlq"        Vm(V V)     XYZ [P66 M0F 0x73/2 WE]  NONE    AVX IMM8 => Ushr I64x;
    Psrad        "psrad"        Vm(V V)     XYZ [P66 M0F 0x72/4 W0]  NONE    AVX IMM8 => Sshr I32x;
    Psraq        "psraq"        Vm(V V)     XYZ [P66 M0F 0x72/4 W1]  NONE    EVEX IMM8 => Sshr I64x;
    Pabsd        "pabsd"        Rm(V V)     XYZ [P66 M38 0x1E W0]    FULL    AVX LANES => Iabs I32x;
    Pabsq        "pabsq"        Rm(V V)     XYZ [P66 M38 0x1F W1]    FULL    EVEX LANES => Iabs I64x;
    Prolvd       "prolvd"       Rvm(V V V)  XYZ [P66 M38 0x15 W0]    FULL    EVEX LANES => Rotl I32x;
    Prolvq       "prolvq"       Rvm(V V V)  XYZ [P66 M38 0x15 W1]    FULL    EVEX LANES => Rotl I64x;
    Plzcntd      "plzcntd"      Rm(V V)     XYZ [P66 M38 0x44 W0]    FULL    EVEX LANES => Clz I32x;
    Plzcntq      "plzcntq"      Rm(V V)     XYZ [P66 M38 0x44 W1]    FULL    EVEX LANES => Clz I64x;

    // Conversions.
    Pmovsxbd     "pmovsxbd"     Rm(V V)     XYZ [P66 M38 0x21 W0]    QUARTER AVX MASK;
    Pmovsxwd     "pmovsxwd"     Rm(V V)     XYZ [P66 M38 0x23 W0]    HALF    AVX MASK;
    Pmovsxdq     "pmovsxdq"     Rm(V V)     XYZ [P66 M38 0x25 W0]    HALF    AVX MASK;
    Pmovzxbd     "pmovzxbd"     Rm(V V)     XYZ [P66 M38 0x31 W0]    QUARTER AVX MASK;
    Pmovzxwd     "pmovzxwd"     Rm(V V)     XYZ [P66 M38 0x33 W0]    HALF    AVX MASK;
    Pmovzxdq     "pmovzxdq"     Rm(V V)     XYZ [P66 M38 0x35 W0]    HALF    AVX MASK;
    Pmovdb       "pmovdb"       Mr(V V)     XYZ [F3 M38 0x31 W0]     QUARTER EVEX MASK;
    Pmovdw       "pmovdw"       Mr(V V)     XYZ [F3 M38 0x33 W0]     HALF    EVEX MASK;
    Pmovqd       "pmovqd"       Mr(V V)     XYZ [F3 M38 0x35 W0]     HALF    EVEX MASK;
    Cvtss2sd     "cvtss2sd"     Rvm(V V V)  X   [F3 M0F 0x5A W0]     M4      SSE;
    Cvtsd2ss     "cvtsd2ss"     Rvm(V V V)  X   [F2 M0F 0x5A WE]     M8      SSE;
    Cvtsi2ss     "cvtsi2ss"     Rvm(V V G)  DQ  [F3 M0F 0x2A WS]     FULL    SSE;
    Cvttss2si    "cvttss2si"    Rm(G V)     DQ  [F3 M0F 0x2C WS]     M4      SSE;
    Cvtsi2sd     "cvtsi2sd"     Rvm(V V G)  DQ  [F2 M0F 0x2A WS]     FULL    SSE;
    Cvttsd2si    "cvttsd2si"    Rm(G V)     DQ  [F2 M0F 0x2C WS]     M8      SSE;
    Cvtps2pd     "cvtps2pd"     Rm(V V)     XYZ [Np M0F 0x5A W0]     HALF    AVX LANES;
    Cvtpd2ps     "cvtpd2ps"     Rm(V V)     XYZ [P66 M0F 0x5A WE]    FULL    AVX LANES;
    Cvtdq2ps     "cvtdq2ps"     Rm(V V)     XYZ [Np M0F 0x5B W0]     FULL    AVX LANES;
    Cvtdq2pd     "cvtdq2pd"     Rm(V V)     XYZ [F3 M0F 0xE6 W0]     HALF    AVX LANES;
    Cvtqq2ps     "cvtqq2ps"     Rm(V V)     XYZ [Np M0F 0x5B W1]     FULL    EVEX LANES;
    Cvtqq2pd     "cvtqq2pd"     Rm(V V)     XYZ [F3 M0F 0xE6 W1]     FULL    EVEX LANES;
    Cvttps2dq    "cvttps2dq"    Rm(V V)     XYZ [F3 M0F 0x5B W0]     FULL    AVX LANES;
    Cvttpd2dq    "cvttpd2dq"    Rm(V V)     XYZ [P66 M0F 0xE6 WE]    FULL    AVX LANES;
    Cvttps2qq    "cvttps2qq"    Rm(V V)     XYZ [P66 M0F 0x7A W0]    HALF    EVEX LANES;
    Cvttpd2qq    "cvttpd2qq"    Rm(V V)     XYZ [P66 M0F 0x7A W1]    FULL    EVEX LANES;
    Cvtph2ps     "cvtph2ps"     Rm(V V)     XYZ [P66 M38 0x13 W0]    HALF    AVX;
    Cvtps2ph     "cvtps2ph"     Mr(V V)     XYZ [P66 M3A 0x1D W0]    HALF    AVX IMM8;

    // Mask registers. The size only chooses the L bit.
    Kmov         "kmovw"        Rm(K K)     X   [Np M0F 0x90 W0]     M2      VEX V4;
    KmovTo       "kmovw"        Mr(K K)     X   [Np M0F 0x91 W0]     M2      VEX V4 MEMORY;
    KmovFromInt  "kmovw"        Rm(K G)     X   [Np M0F 0x92 W0]     NONE    VEX V4;
    KmovToInt    "kmovw"        Rm(G K)     X   [Np M0F 0x93 W0]     NONE    VEX V4;
    Kand         "kandw"        Rvm(K K K)  Y   [Np M0F 0x41 W0]     NONE    VEX V4 => And Mask;
    Kandn        "kandnw"       Rvm(K K K)  Y   [Np M0F 0x42 W0]     NONE    VEX V4;
    Kor          "korw"         Rvm(K K K)  Y   [Np M0F 0x45 W0]     NONE    VEX V4 => Or Mask;
    Kxnor        "kxnorw"       Rvm(K K K)  Y   [Np M0F 0x46 W0]     NONE    VEX V4;
    Kxor         "kxorw"        Rvm(K K K)  Y   [Np M0F 0x47 W0]     NONE    VEX V4 => Xor Mask;
    Knotw        "knotw"        Rm(K K)     X   [Np M0F 0x44 W0]     NONE    VEX V4;
    Knotb        "knotb"        Rm(K K)     X   [P66 M0F 0x44 W0]    NONE    VEX V4;
    Kortestw     "kortestw"     Rm(K K)     X   [Np M0F 0x98 W0]     NONE    VEX V4;
    Kortestb     "kortestb"     Rm(K K)     X   [P66 M0F 0x98 W0]    NONE    VEX V4;
    Ktest        "ktestw"       Rm(K K)     X   [Np M0F 0x99 W0]     NONE    VEX V4;
}
