target triple = "amdgcn-amd-amdhsa"

; Each product adds to the one before, so they keep their order and end in the same registers.
define amdgpu_kernel void @products(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x half>, ptr addrspace(1) %in, i32 %id
  %to = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %id
  %a = load volatile <4 x half>, ptr addrspace(1) %from
  %b = load volatile <4 x half>, ptr addrspace(1) %from
  %sum0 = load <16 x float>, ptr addrspace(1) %to
  %sum1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %sum0, i32 0, i32 0, i32 0)
  %sum2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %b, <4 x half> %a, <16 x float> %sum1, i32 0, i32 0, i32 0)
  %sum3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, <16 x float> %sum2, i32 0, i32 0, i32 0)
  store <16 x float> %sum3, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "target-cpu"="gfx942" "amdgpu-agpr-alloc"="0" }
