# Let only two devices write this repository's loops. `bclaw rollout key` prints a device's key.
#
#   bclaw rollout prepare rollout.hcl --var laptop=KEY --var server=KEY
#   bclaw rollout ack        # on each of the two
#   bclaw rollout activate

variable "laptop" { type = string }
variable "server" { type = string }

rollout "team" {
  # To add or revoke a device, edit the writers and raise this.
  epoch = 1

  writer "laptop" { public_key = var.laptop }
  writer "server" { public_key = var.server }
}
