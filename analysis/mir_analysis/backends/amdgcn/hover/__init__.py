"""What the immediates of AMDGPU's instructions mean."""
