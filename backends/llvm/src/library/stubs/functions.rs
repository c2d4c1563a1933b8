//! The names of LLVM's functions. If the linker misses one, add it to the needed, and take it from
//! the others if it is there.

use std::arch::global_asm;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;

macro_rules! functions {
    (x86 $x86:tt aarch64 $aarch64:tt needed $needed:tt unneeded $unneeded:tt) => {
        #[cfg(target_arch = "x86_64")]
        functions!($x86 $needed, $aarch64 $unneeded);
        #[cfg(not(target_arch = "x86_64"))]
        functions!($aarch64 $needed, $x86 $unneeded);
    };
    ([$($own:ident)*] [$($needed:ident)*], [$($foreign:ident)*] [$($unneeded:ident)*]) => {
        needed!($($needed)* $($own)*);
        unneeded!($($unneeded)* $($foreign)*);
    };
}

functions! {
    x86 [
        LLVMInitializeX86AsmParser LLVMInitializeX86AsmPrinter LLVMInitializeX86Disassembler
        LLVMInitializeX86Target LLVMInitializeX86TargetInfo LLVMInitializeX86TargetMC
    ]
    aarch64 [
        LLVMInitializeAArch64AsmParser LLVMInitializeAArch64AsmPrinter
        LLVMInitializeAArch64Disassembler LLVMInitializeAArch64Target
        LLVMInitializeAArch64TargetInfo LLVMInitializeAArch64TargetMC
    ]
    needed [
        LLVMAddAttributeAtIndex LLVMAddCallSiteAttribute LLVMAddCase LLVMAddFunction LLVMAddGlobal
        LLVMAddGlobalInAddressSpace LLVMAddIncoming LLVMAppendBasicBlockInContext LLVMArrayType
        LLVMBuildAggregateRet LLVMBuildAlloca LLVMBuildArrayAlloca LLVMBuildAtomicCmpXchg
        LLVMBuildAtomicRMW LLVMBuildBinOp LLVMBuildBr LLVMBuildCall2 LLVMBuildCast LLVMBuildCondBr
        LLVMBuildExtractElement LLVMBuildExtractValue LLVMBuildFCmp LLVMBuildFNeg LLVMBuildFence
        LLVMBuildFreeze LLVMBuildGEP2 LLVMBuildICmp LLVMBuildInsertElement LLVMBuildLoad2
        LLVMBuildPhi LLVMBuildRet LLVMBuildRetVoid LLVMBuildSelect LLVMBuildShuffleVector
        LLVMBuildStore LLVMBuildSwitch LLVMConstGEP2 LLVMConstInt LLVMConstIntGetZExtValue
        LLVMConstIntToPtr LLVMConstNull LLVMConstPointerNull LLVMConstStringInContext
        LLVMConstStructInContext LLVMConstVector LLVMContextCreate LLVMContextDispose
        LLVMContextSetDiagnosticHandler LLVMCopyStringRepOfTargetData LLVMCountParamTypes
        LLVMCountParams LLVMCountStructElementTypes LLVMCreateBuilderInContext
        LLVMCreateEnumAttribute LLVMCreateMemoryBufferWithMemoryRangeCopy
        LLVMCreatePassBuilderOptions LLVMCreateStringAttribute LLVMCreateTargetDataLayout
        LLVMCreateTargetMachine LLVMCreateTypeAttribute LLVMDeleteGlobal LLVMDisposeBuilder
        LLVMDisposeErrorMessage LLVMDisposeExecutionEngine LLVMDisposeMemoryBuffer
        LLVMDisposeMessage LLVMDisposeModule LLVMDisposePassBuilderOptions LLVMDisposeTargetData
        LLVMDisposeTargetMachine LLVMDoubleTypeInContext LLVMFloatTypeInContext LLVMFunctionType
        LLVMGetArrayLength LLVMGetBasicBlockParent LLVMGetBufferSize LLVMGetBufferStart
        LLVMGetDataLayoutStr LLVMGetDefaultTargetTriple LLVMGetDiagInfoDescription
        LLVMGetDiagInfoSeverity LLVMGetEnumAttributeKindForName LLVMGetErrorMessage
        LLVMGetFirstFunction LLVMGetFirstGlobal LLVMGetFirstGlobalIFunc LLVMGetFirstParam
        LLVMGetFirstUse LLVMGetHostCPUName LLVMGetInitializer LLVMGetInlineAsm
        LLVMGetInstructionOpcode LLVMGetIntTypeWidth LLVMGetIntrinsicDeclaration LLVMGetLinkage
        LLVMGetMDKindIDInContext LLVMGetModuleContext LLVMGetNamedFunction LLVMGetNamedGlobal
        LLVMGetNamedGlobalAlias LLVMGetNextBasicBlock LLVMGetNextFunction LLVMGetNextGlobal
        LLVMGetNextParam LLVMGetNumOperands LLVMGetOperand LLVMGetPoison LLVMGetReturnType
        LLVMGetSection LLVMGetTargetFromTriple LLVMGetTargetMachineTriple LLVMGetTypeKind
        LLVMGetValueKind LLVMGetValueName2 LLVMGlobalGetValueType LLVMHalfTypeInContext
        LLVMInsertBasicBlockInContext LLVMInstallFatalErrorHandler LLVMInt32TypeInContext
        LLVMInt64TypeInContext LLVMInt8TypeInContext LLVMIntTypeInContext LLVMIntrinsicIsOverloaded
        LLVMIsABasicBlock LLVMIsAConstantArray LLVMIsAConstantDataArray LLVMIsAConstantInt
        LLVMIsAConstantStruct LLVMIsAConstantVector LLVMIsAFunction LLVMIsAGlobalAlias
        LLVMIsAGlobalValue LLVMIsAInstruction LLVMIsAMDNode LLVMIsAMDString LLVMIsConstant
        LLVMIsDeclaration LLVMIsFunctionVarArg LLVMIsNull LLVMIsPoison LLVMIsUndef
        LLVMLookupIntrinsicID LLVMMDNodeInContext2 LLVMMDStringInContext2 LLVMMetadataAsValue
        LLVMMetadataReplaceAllUsesWith LLVMModuleCreateWithNameInContext LLVMOrcAbsoluteSymbols
        LLVMOrcCreateCustomCAPIDefinitionGenerator LLVMOrcCreateLLJIT LLVMOrcCreateLLJITBuilder
        LLVMOrcCreateNewThreadSafeContext LLVMOrcCreateNewThreadSafeModule LLVMOrcDisposeLLJIT
        LLVMOrcDisposeThreadSafeContext LLVMOrcExecutionSessionCreateBareJITDylib
        LLVMOrcExecutionSessionLookup LLVMOrcExecutionSessionSetErrorReporter
        LLVMOrcJITDylibAddGenerator LLVMOrcJITDylibDefine
        LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine
        LLVMOrcJITTargetMachineBuilderDetectHost LLVMOrcLLJITAddLLVMIRModule
        LLVMOrcLLJITBuilderSetJITTargetMachineBuilder LLVMOrcLLJITGetExecutionSession
        LLVMOrcLLJITMangleAndIntern LLVMOrcRetainSymbolStringPoolEntry
        LLVMOrcSymbolStringPoolEntryStr LLVMParseIRInContext
        LLVMPassBuilderOptionsSetSLPVectorization LLVMPointerTypeInContext LLVMPositionBuilderAtEnd
        LLVMPrintTypeToString LLVMPrintValueToString LLVMRunPasses LLVMSetAlignment
        LLVMSetDataLayout LLVMSetGlobalConstant LLVMSetInitializer LLVMSetLinkage LLVMSetMetadata
        LLVMSetOrdering LLVMSetTarget LLVMSetValueName2 LLVMSetVisibility LLVMSetVolatile
        LLVMStructTypeInContext LLVMTemporaryMDNode LLVMTypeIsSized LLVMTypeOf LLVMValueAsMetadata
        LLVMVectorType LLVMVerifyModule LLVMVoidTypeInContext LLVMWriteBitcodeToMemoryBuffer
    ]
    unneeded [
        LLVMABIAlignmentOfType LLVMABISizeOfType LLVMAddAnalysisPasses LLVMAddClause
        LLVMAddDestination LLVMAddGlobalMapping LLVMAddLowerSwitchPass LLVMAddModule
        LLVMAddModuleFlag LLVMAddNamedMetadataOperand LLVMAddPromoteMemoryToRegisterPass LLVMAlignOf
        LLVMAppendExistingBasicBlock LLVMBFloatTypeInContext LLVMBasicBlockAsValue
        LLVMBinaryCopyMemoryBuffer LLVMBinaryGetType LLVMBlockAddress LLVMBuildAShr LLVMBuildAdd
        LLVMBuildAddrSpaceCast LLVMBuildAnd LLVMBuildArrayMalloc LLVMBuildBitCast
        LLVMBuildCallWithOperandBundles LLVMBuildExactSDiv LLVMBuildFAdd LLVMBuildFDiv LLVMBuildFMul
        LLVMBuildFPCast LLVMBuildFPExt LLVMBuildFPToSI LLVMBuildFPToUI LLVMBuildFPTrunc
        LLVMBuildFRem LLVMBuildFSub LLVMBuildFree LLVMBuildGlobalString LLVMBuildGlobalStringPtr
        LLVMBuildInBoundsGEP2 LLVMBuildIndirectBr LLVMBuildInsertValue LLVMBuildIntCast
        LLVMBuildIntCast2 LLVMBuildIntToPtr LLVMBuildInvoke2 LLVMBuildIsNotNull LLVMBuildIsNull
        LLVMBuildLShr LLVMBuildLandingPad LLVMBuildMalloc LLVMBuildMemCpy LLVMBuildMemMove
        LLVMBuildMemSet LLVMBuildMul LLVMBuildNSWAdd LLVMBuildNSWMul LLVMBuildNSWNeg LLVMBuildNSWSub
        LLVMBuildNUWAdd LLVMBuildNUWMul LLVMBuildNUWNeg LLVMBuildNUWSub LLVMBuildNeg LLVMBuildNot
        LLVMBuildOr LLVMBuildPointerCast LLVMBuildPtrDiff2 LLVMBuildPtrToInt LLVMBuildResume
        LLVMBuildSDiv LLVMBuildSExt LLVMBuildSExtOrBitCast LLVMBuildSIToFP LLVMBuildSRem
        LLVMBuildShl LLVMBuildStructGEP2 LLVMBuildSub LLVMBuildTrunc LLVMBuildTruncOrBitCast
        LLVMBuildUDiv LLVMBuildUIToFP LLVMBuildURem LLVMBuildUnreachable LLVMBuildVAArg LLVMBuildXor
        LLVMBuildZExt LLVMBuildZExtOrBitCast LLVMByteOrder LLVMCallFrameAlignmentOfType
        LLVMCanValueUseFastMathFlags LLVMClearInsertionPosition LLVMCloneModule LLVMConstAdd
        LLVMConstAddrSpaceCast LLVMConstAllOnes LLVMConstArray LLVMConstArray2 LLVMConstBitCast
        LLVMConstExtractElement LLVMConstFCmp LLVMConstICmp LLVMConstInBoundsGEP2
        LLVMConstInsertElement LLVMConstIntGetSExtValue LLVMConstIntOfArbitraryPrecision
        LLVMConstIntOfStringAndSize LLVMConstMul LLVMConstNSWAdd LLVMConstNSWMul LLVMConstNSWNeg
        LLVMConstNSWSub LLVMConstNUWAdd LLVMConstNUWMul LLVMConstNUWNeg LLVMConstNUWSub
        LLVMConstNamedStruct LLVMConstNeg LLVMConstNot LLVMConstPointerCast LLVMConstPtrToInt
        LLVMConstReal LLVMConstRealGetDouble LLVMConstRealOfStringAndSize LLVMConstShl
        LLVMConstShuffleVector LLVMConstSub LLVMConstTrunc LLVMConstTruncOrBitCast LLVMConstXor
        LLVMConsumeError LLVMContextGetDiagnosticHandler LLVMCountBasicBlocks LLVMCountIncoming
        LLVMCreateBinary LLVMCreateDIBuilder LLVMCreateDIBuilderDisallowUnresolved
        LLVMCreateExecutionEngineForModule LLVMCreateFunctionPassManagerForModule
        LLVMCreateGenericValueOfFloat LLVMCreateGenericValueOfInt LLVMCreateGenericValueOfPointer
        LLVMCreateInterpreterForModule LLVMCreateJITCompilerForModule
        LLVMCreateMCJITCompilerForModule LLVMCreateMemoryBufferWithContentsOfFile
        LLVMCreateMemoryBufferWithMemoryRange LLVMCreateMemoryBufferWithSTDIN LLVMCreateMessage
        LLVMCreateOperandBundle LLVMCreatePassManager LLVMCreateSimpleMCJITMemoryManager
        LLVMCreateTargetData LLVMCreateTargetMachineOptions LLVMCreateTargetMachineWithOptions
        LLVMDIBuilderCreateArrayType LLVMDIBuilderCreateAutoVariable LLVMDIBuilderCreateBasicType
        LLVMDIBuilderCreateCompileUnit LLVMDIBuilderCreateConstantValueExpression
        LLVMDIBuilderCreateDebugLocation LLVMDIBuilderCreateEnumerationType
        LLVMDIBuilderCreateEnumerator LLVMDIBuilderCreateExpression LLVMDIBuilderCreateFile
        LLVMDIBuilderCreateFunction LLVMDIBuilderCreateGlobalVariableExpression
        LLVMDIBuilderCreateLexicalBlock LLVMDIBuilderCreateMemberType LLVMDIBuilderCreateNameSpace
        LLVMDIBuilderCreateParameterVariable LLVMDIBuilderCreatePointerType
        LLVMDIBuilderCreateReferenceType LLVMDIBuilderCreateStructType
        LLVMDIBuilderCreateSubroutineType LLVMDIBuilderCreateTypedef LLVMDIBuilderCreateUnionType
        LLVMDIBuilderFinalize LLVMDIBuilderGetOrCreateSubrange LLVMDIBuilderInsertDbgValueBefore
        LLVMDIBuilderInsertDeclareAtEnd LLVMDIBuilderInsertDeclareBefore LLVMDILocationGetColumn
        LLVMDILocationGetLine LLVMDILocationGetScope LLVMDITypeGetAlignInBits
        LLVMDITypeGetOffsetInBits LLVMDITypeGetSizeInBits LLVMDebugMetadataVersion
        LLVMDeleteBasicBlock LLVMDeleteFunction LLVMDisposeBinary LLVMDisposeDIBuilder
        LLVMDisposeGenericValue LLVMDisposeOperandBundle LLVMDisposePassManager
        LLVMDisposeRelocationIterator LLVMDisposeSectionIterator LLVMDisposeSymbolIterator
        LLVMDisposeTargetMachineOptions LLVMDumpModule LLVMDumpValue LLVMElementAtOffset
        LLVMEnablePrettyStackTrace LLVMFP128TypeInContext LLVMFinalizeFunctionPassManager
        LLVMFindFunction LLVMFreeMachineCodeForFunction LLVMGenericValueIntWidth
        LLVMGenericValueToFloat LLVMGenericValueToInt LLVMGenericValueToPointer LLVMGetAlignment
        LLVMGetAllocatedType LLVMGetAsString LLVMGetAtomicRMWBinOp LLVMGetAttributeCountAtIndex
        LLVMGetAttributesAtIndex LLVMGetBasicBlockName LLVMGetBasicBlockTerminator
        LLVMGetBasicBlocks LLVMGetBitcodeModuleInContext LLVMGetCallSiteAttributeCount
        LLVMGetCallSiteAttributes LLVMGetCallSiteEnumAttribute LLVMGetCallSiteStringAttribute
        LLVMGetCalledFunctionType LLVMGetCalledValue LLVMGetComdat LLVMGetComdatSelectionKind
        LLVMGetConstOpcode LLVMGetCurrentDebugLocation2 LLVMGetDLLStorageClass
        LLVMGetElementAsConstant LLVMGetElementType LLVMGetEnumAttributeAtIndex
        LLVMGetEnumAttributeKind LLVMGetEnumAttributeValue LLVMGetErrorTypeId LLVMGetExact
        LLVMGetExecutionEngineTargetData LLVMGetExecutionEngineTargetMachine LLVMGetFCmpPredicate
        LLVMGetFastMathFlags LLVMGetFirstBasicBlock LLVMGetFirstInstruction LLVMGetFirstTarget
        LLVMGetFunctionAddress LLVMGetFunctionCallConv LLVMGetGC LLVMGetGEPSourceElementType
        LLVMGetHostCPUFeatures LLVMGetICmpPredicate LLVMGetIncomingBlock LLVMGetIncomingValue
        LLVMGetIndices LLVMGetInsertBlock LLVMGetInstructionCallConv LLVMGetInstructionParent
        LLVMGetIntrinsicID LLVMGetIsDisjoint LLVMGetLastBasicBlock LLVMGetLastEnumAttributeKind
        LLVMGetLastFunction LLVMGetLastGlobal LLVMGetLastInstruction LLVMGetLastParam
        LLVMGetMDNodeNumOperands LLVMGetMDNodeOperands LLVMGetMDString LLVMGetMetadata
        LLVMGetModuleDebugMetadataVersion LLVMGetModuleFlag LLVMGetModuleIdentifier LLVMGetNNeg
        LLVMGetNSW LLVMGetNUW LLVMGetNamedMetadataNumOperands LLVMGetNamedMetadataOperands
        LLVMGetNextInstruction LLVMGetNextTarget LLVMGetNextUse LLVMGetNumArgOperands
        LLVMGetNumIndices LLVMGetNumOperandBundleArgs LLVMGetNumOperandBundles
        LLVMGetOperandBundleArgAtIndex LLVMGetOperandBundleAtIndex LLVMGetOperandBundleTag
        LLVMGetOperandUse LLVMGetOrInsertComdat LLVMGetOrdering LLVMGetParam LLVMGetParamTypes
        LLVMGetParams LLVMGetPersonalityFn LLVMGetPointerAddressSpace LLVMGetPreviousBasicBlock
        LLVMGetPreviousFunction LLVMGetPreviousGlobal LLVMGetPreviousInstruction
        LLVMGetRelocationOffset LLVMGetRelocationSymbol LLVMGetRelocationType
        LLVMGetRelocationTypeName LLVMGetRelocationValueString LLVMGetRelocations
        LLVMGetSectionAddress LLVMGetSectionContainsSymbol LLVMGetSectionContents LLVMGetSectionName
        LLVMGetSectionSize LLVMGetSourceFileName LLVMGetStringAttributeAtIndex
        LLVMGetStringAttributeKind LLVMGetStringAttributeValue LLVMGetStructElementTypes
        LLVMGetStructName LLVMGetSubprogram LLVMGetSymbolAddress LLVMGetSymbolName LLVMGetSymbolSize
        LLVMGetTailCallKind LLVMGetTarget LLVMGetTargetDescription LLVMGetTargetFromName
        LLVMGetTargetMachineCPU LLVMGetTargetMachineFeatureString LLVMGetTargetMachineTarget
        LLVMGetTargetName LLVMGetThreadLocalMode LLVMGetTypeAttributeValue LLVMGetTypeByName2
        LLVMGetTypeContext LLVMGetUndef LLVMGetUnnamedAddress LLVMGetUsedValue LLVMGetUser
        LLVMGetVectorSize LLVMGetVersion LLVMGetVisibility LLVMGetVolatile LLVMGlobalSetMetadata
        LLVMHasMetadata LLVMHasPersonalityFn LLVMInitializeFunctionPassManager
        LLVMInitializeMCJITCompilerOptions LLVMInsertIntoBuilder LLVMInsertIntoBuilderWithName
        LLVMInstructionClone LLVMInstructionEraseFromParent LLVMInstructionGetDebugLoc
        LLVMInstructionRemoveFromParent LLVMInstructionSetDebugLoc LLVMInt128TypeInContext
        LLVMInt16TypeInContext LLVMInt1TypeInContext LLVMIntPtrTypeForASInContext
        LLVMIntPtrTypeInContext LLVMIsAConstantDataVector LLVMIsATerminatorInst LLVMIsConditional
        LLVMIsConstantString LLVMIsEnumAttribute LLVMIsExternallyInitialized LLVMIsGlobalConstant
        LLVMIsInBounds LLVMIsMultithreaded LLVMIsOpaqueStruct LLVMIsPackedStruct
        LLVMIsRelocationIteratorAtEnd LLVMIsStringAttribute LLVMIsTailCall LLVMIsThreadLocal
        LLVMIsTypeAttribute LLVMLinkInInterpreter LLVMLinkInMCJIT LLVMLinkModules2
        LLVMLoadLibraryPermanently LLVMMetadataTypeInContext LLVMMoveBasicBlockAfter
        LLVMMoveBasicBlockBefore LLVMMoveToContainingSection LLVMMoveToNextRelocation
        LLVMMoveToNextSection LLVMMoveToNextSymbol LLVMNormalizeTargetTriple
        LLVMObjectFileCopySectionIterator LLVMObjectFileCopySymbolIterator
        LLVMObjectFileIsSectionIteratorAtEnd LLVMObjectFileIsSymbolIteratorAtEnd LLVMOffsetOfElement
        LLVMPPCFP128TypeInContext LLVMParseBitcodeInContext
        LLVMPassBuilderOptionsSetCallGraphProfile LLVMPassBuilderOptionsSetDebugLogging
        LLVMPassBuilderOptionsSetForgetAllSCEVInLoopUnroll
        LLVMPassBuilderOptionsSetLicmMssaNoAccForPromotionCap
        LLVMPassBuilderOptionsSetLicmMssaOptCap LLVMPassBuilderOptionsSetLoopInterleaving
        LLVMPassBuilderOptionsSetLoopUnrolling LLVMPassBuilderOptionsSetLoopVectorization
        LLVMPassBuilderOptionsSetMergeFunctions LLVMPassBuilderOptionsSetVerifyEach LLVMPointerSize
        LLVMPointerSizeForAS LLVMPointerType LLVMPointerTypeIsOpaque LLVMPositionBuilder
        LLVMPositionBuilderBefore LLVMPreferredAlignmentOfGlobal LLVMPreferredAlignmentOfType
        LLVMPrintModuleToFile LLVMPrintModuleToString LLVMRemoveBasicBlockFromParent
        LLVMRemoveCallSiteEnumAttribute LLVMRemoveCallSiteStringAttribute
        LLVMRemoveEnumAttributeAtIndex LLVMRemoveModule LLVMRemoveStringAttributeAtIndex
        LLVMReplaceAllUsesWith LLVMResetFatalErrorHandler LLVMRunFunction LLVMRunFunctionAsMain
        LLVMRunFunctionPassManager LLVMRunPassManager LLVMRunStaticConstructors
        LLVMRunStaticDestructors LLVMScalableVectorType LLVMSearchForAddressOfSymbol LLVMSetCleanup
        LLVMSetComdat LLVMSetComdatSelectionKind LLVMSetCurrentDebugLocation2 LLVMSetDLLStorageClass
        LLVMSetExact LLVMSetExternallyInitialized LLVMSetFastMathFlags LLVMSetFunctionCallConv
        LLVMSetGC LLVMSetInstrParamAlignment LLVMSetInstructionCallConv LLVMSetIsDisjoint
        LLVMSetIsInBounds LLVMSetModuleIdentifier LLVMSetModuleInlineAsm2 LLVMSetNNeg LLVMSetNSW
        LLVMSetNUW LLVMSetOperand LLVMSetParamAlignment LLVMSetPersonalityFn LLVMSetSection
        LLVMSetSourceFileName LLVMSetSubprogram LLVMSetTailCall LLVMSetTailCallKind
        LLVMSetTargetMachineAsmVerbosity LLVMSetThreadLocal LLVMSetThreadLocalMode
        LLVMSetUnnamedAddress LLVMShutdown LLVMSizeOf LLVMSizeOfTypeInBits LLVMStoreSizeOfType
        LLVMStripModuleDebugInfo LLVMStructCreateNamed LLVMStructGetTypeAtIndex LLVMStructSetBody
        LLVMTargetHasAsmBackend LLVMTargetHasJIT LLVMTargetHasTargetMachine
        LLVMTargetMachineEmitToFile LLVMTargetMachineEmitToMemoryBuffer
        LLVMTargetMachineOptionsSetABI LLVMTargetMachineOptionsSetCPU
        LLVMTargetMachineOptionsSetCodeGenOptLevel LLVMTargetMachineOptionsSetCodeModel
        LLVMTargetMachineOptionsSetFeatures LLVMTargetMachineOptionsSetRelocMode
        LLVMValueAsBasicBlock LLVMValueIsBasicBlock LLVMVerifyFunction LLVMViewFunctionCFG
        LLVMViewFunctionCFGOnly LLVMWriteBitcodeToFD LLVMWriteBitcodeToFile LLVMX86FP80TypeInContext
        LLVM_InitializeAllAsmParsers LLVM_InitializeAllAsmPrinters LLVM_InitializeAllDisassemblers
        LLVM_InitializeAllTargetInfos LLVM_InitializeAllTargetMCs LLVM_InitializeAllTargets
        LLVM_InitializeNativeAsmParser LLVM_InitializeNativeAsmPrinter
        LLVM_InitializeNativeDisassembler LLVM_InitializeNativeTarget
    ]
}
